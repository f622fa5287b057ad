"""The upgrade test compares two different programs, and says so when it cannot."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import REPOSITORY
from tests.upgrade.compare import fields, lost
from tests.upgrade.releases import RELEASED, install

pytestmark = pytest.mark.upgrade


def package_imported_by(python, folder, env):
    command = [*python, "-c", "import adapter; print(adapter.__file__)"]
    return Path(subprocess.check_output(command, cwd=folder, env=env, text=True).strip()).resolve().parent


def test_release_never_imports_the_working_tree(release, empty):
    package = package_imported_by(release.python, REPOSITORY, empty.env | {"PYTHONPATH": str(REPOSITORY)})
    assert package.is_relative_to(release.folder.resolve() / "venv")


def test_present_command_is_the_working_tree(empty):
    assert package_imported_by([sys.executable], empty.root, empty.env) == REPOSITORY.resolve() / "adapter"


def test_clone_without_the_release_fails_and_says_how_to_fetch_it(tmp_path):
    subprocess.run(["git", "init", tmp_path], check=True, capture_output=True)
    with pytest.raises(pytest.fail.Exception, match=f"git fetch --unshallow.*git fetch origin {RELEASED[0]}"):
        install(RELEASED[0], tmp_path)


def test_comparisons_allow_additions_only():
    released, grown = {"calls": [{"state": "done"}]}, {"calls": [{"state": "done", "new": 1}], "more": False}
    assert lost(released, grown) == []
    assert lost(grown, released) == ["$.more is gone", "$.calls[0].new is gone"]
    assert lost(released, {"calls": [{"state": "lapsed"}]}) == ["$.calls[0].state was 'done', and is 'lapsed'"]
    assert lost(released, {"calls": []}) != []
    assert fields(grown) - fields(released) == {"$.more", "$.calls[].new"}
