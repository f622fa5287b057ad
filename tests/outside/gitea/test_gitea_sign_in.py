"""The official MCP client and Chromium sign in to a real Gitea, through the project of docs/guides/gitea.md."""

import json
import time
from dataclasses import asdict
from pathlib import Path

import pytest

from tests.outside.clients.node import play_scenario
from tests.outside.gitea.walk_through import SERVE, blocks, follow, marked, use_api_tokens
from tests.support.gitea import Gitea
from tests.support.mcp import Client
from tests.support.project import Project

pytestmark = pytest.mark.outside

TOKEN_SECONDS = 6


@pytest.fixture(scope="module")
def gitea():
    with Gitea.running() as running:
        yield running


@pytest.fixture(scope="module")
def walked(gitea, tmp_path_factory):
    """The server at the end of the walk-through."""
    with Project(tmp_path_factory.mktemp("walked") / "project", template=None) as project:
        assert f"{project.url}/mcp/assistant" in follow(project, gitea)
        with project.serve(lock=False) as server:
            yield server


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "project", template=None) as empty:
        yield empty


def person(gitea):
    """A user with a private repository and an API token."""
    user = gitea.user()
    user.repository("diary")
    return asdict(user) | {"token": user.token("pasted", ["read:user", "read:repository"])}


def play(server, scenario, *people):
    return play_scenario(server, Path(__file__).with_name(f"{scenario}.scenario.mjs"), json.dumps(people))


def test_the_walk_through_adds_at_most_15_lines_of_yaml_and_no_python(walked):
    assert 0 < sum(marked(diff, "+").count("\n") for diff in blocks("diff")) <= 15
    assert blocks("sh")[-1].endswith(SERVE)
    assert list(walked.project.root.rglob("*.py")) == []


def test_each_user_sees_only_their_own_repository_until_they_revoke_the_grant(walked, gitea):
    play(walked, "two_users", person(gitea), person(gitea))


def test_deny_cancel_and_back_each_end_clearly(walked, gitea):
    play(walked, "turning_back", person(gitea))


def test_each_user_sees_only_their_own_repository_until_they_delete_the_pasted_token(project, gitea):
    follow(project, gitea)
    use_api_tokens(project, gitea)
    people = person(gitea), person(gitea)
    with project.serve() as server:
        play(server, "api_token", *people)
    assert not any(user["token"] in server.log for user in people)


def test_an_expired_gitea_token_is_refreshed_once(project):
    with Gitea.running(TOKEN_SECONDS, rotating=True) as gitea:
        follow(project, gitea)
        user = person(gitea)
        with project.serve(lock=False) as server:
            client = Client(f"{server.url}/mcp/assistant", play(server, "token", user))
            for _ in range(2):  # The second round needs the refresh token that the first one stored.
                time.sleep(TOKEN_SECONDS)
                seen = len(gitea.log)
                assert f"{user['name']}/diary" in client.call("read", "user_current_repo_list").text
                assert gitea.log[seen:].count("completed POST /login/oauth/access_token") == 1
