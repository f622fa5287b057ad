import subprocess
import sys

import pytest

from adapter.cli.main import COMMANDS
from adapter.cli.shared.output import plain


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help(shop, command):
    assert f"adapter {command}" in shop.run(command, "--help").stdout


@pytest.mark.parametrize(
    "words", [["nonsense"], ["lock", "--nonsense"], ["serve", "--port", "0"], ["-C"], ["-C", "gone", "lock"]]
)
def test_wrong_usage_exits_2_and_prints_no_data(shop, words):
    done = shop.run(*words, status=2)
    assert (done.stdout, bool(done.stderr)) == ("", True)


def test_folder_may_come_before_or_after_the_command(shop):
    shop.run("-C", "specs", "lock", status=1)
    shop.run("-C", "specs", "lock", "-C", "..")
    assert (shop.root / "routes/support.lock").exists()


def test_control_characters_never_reach_the_terminal():
    assert plain("a\x1b[2Jb\r\u202e\n汉") == "a\\u001b[2Jb\\u000d\\u202e\n汉"


def test_check_imports_none_of_the_slow_libraries(shop):
    shop.run("lock")
    code = "import sys; from adapter.cli.main import run; run(['check']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=shop.root, capture_output=True, text=True).stdout.split()
    assert "adapter.policy.decide" in loaded
    assert {"fastmcp", "sqlalchemy", "numpy", "aiohttp"}.isdisjoint(loaded)
