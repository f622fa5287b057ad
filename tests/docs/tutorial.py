"""Follows docs/tutorial.md."""

import contextlib
import os

from tests.docs.pages import blocks_of
from tests.docs.terminal import Terminal
from tests.support.loopback import unused_port, wait_until
from tests.support.mcp import HTTP

INSTALL, *STEPS = blocks_of("tutorial.md")


@contextlib.contextmanager
def reader(folder, spec, **options):
    """A terminal whose two ports are free ones. `spec` is the copy of the tutorial's spec, which names one of them."""
    port = str(unused_port())
    spec.write_text(spec.read_text("utf-8").replace("8001", port), "utf-8")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ADAPTER_", "OTEL_"))}
    env["ADAPTER_URL"] = f"http://127.0.0.1:{unused_port()}"
    with Terminal(folder, env, {"8001": port}, **options) as terminal:
        yield terminal


def follow(terminal):
    """Every step after the installation."""
    for block in STEPS:
        if block.language == "yaml":
            (terminal.folder / block.file).write_text(block.text, "utf-8")
        else:
            terminal.play(block)
        if "approval_required:" in block.text:  # The reader may open the link instead.
            page = HTTP.get(f"{terminal.url}/approvals", headers={"accept": "text/html"}, follow_redirects=True)
            assert page.status_code < 500 and "<form" in page.text
    wait_until(lambda: terminal.run("jobs -r")[0] == "", 60)
    assert (terminal.folder / "../shop.log").read_text().count('"POST /orders/O-1/refunds?tenant_id=acme ') == 1
    assert "order_refund" in (terminal.folder / "../report.html").read_text("utf-8")
