"""A reviewer uses the report in Chromium."""

import json
import shutil
from types import SimpleNamespace

import pytest

from benchmarks.generated import generate_spec
from tests.outside.clients.node import HERE, play_scenario
from tests.review.report.pages import MARKUP, TEXT, answer_with, edit, edit_policy, with_markup_everywhere
from tests.support.project import REPOSITORY, Project

pytestmark = pytest.mark.outside


def example(folder):
    with Project(folder / "example", template=None) as project:
        shutil.copy(REPOSITORY / "adapter.yaml", project.root)
        for name in ("specs", "policies", "routes"):
            shutil.copytree(REPOSITORY / name, project.root / name)
        project.run("report", "--output", folder / "example.html")


def awkward(folder):
    """Markup and long words in every text, a grant that has ended, and an answer that refers to itself."""
    with Project(folder / "awkward") as shop:
        with_markup_everywhere(shop)
        person = {"$ref": "#/components/schemas/Person"}
        fields = {"home_phone": TEXT, "boss": person, "long" * 40: TEXT}
        edit(shop, "specs/shop.yaml", "components", "schemas", Person={"properties": fields})
        answer_with(shop, "/employees", {"properties": {"author": person}}, headers=["X-Region"])
        edit_policy(shop, "GET /employees", returns="declared", name="employee_" + "long" * 13)
        edit(shop, "routes/support.yaml", tests=[], never_return=["ssn"])
        edit(shop, "routes/support.yaml", "grants", 2, until="2020-01-31")
        shop.run("report", "--output", folder / "awkward.html")


def large(folder):
    with Project(folder / "large", template=None) as project:
        project.write("large.json", json.dumps(generate_spec(1000)))
        project.run("init", "large.json")
        project.run("report", "--output", folder / "large.html")
        return project


def test_a_reviewer_gets_answers_on_screen_and_on_paper(tmp_path):
    example(tmp_path)
    awkward(tmp_path)
    no_server = SimpleNamespace(project=large(tmp_path), log="")
    assert play_scenario(no_server, HERE / "report.scenario.js", tmp_path.as_uri(), MARKUP) == "reviewed"
