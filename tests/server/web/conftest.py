import contextlib
import json
import secrets
from collections import defaultdict
from functools import cache

import pytest

from tests.support.approvals import LEAD, SENIOR, Browser, SigningIn, ask, field, form_address
from tests.support.mcp import Client
from tests.support.project import Project
from tests.support.sign_in import SignInSite

LOGIN = '${ISSUER_URL}\n  login: {client_id: approvals, client_secret: "${LOGIN_SECRET}"}'


class Office:
    """A server with one of the ways to sign in to the page, and the person who goes through it."""

    def __init__(self, project, stack, way):
        self.project, self.way = project, way
        self._owners = defaultdict(lambda: f"lead-{secrets.token_hex(4)}")
        if way == "login":
            project.issuer.close()
            project.issuer = SigningIn()
            project.env |= {"ISSUER_URL": project.issuer.url, "LOGIN_SECRET": "secret-of-the-login-client"}
            project.replace("adapter.yaml", "${ISSUER_URL}", LOGIN)
            project.write("routes/billing.yaml", project.read("routes/support.yaml"))
        elif way == "dev":
            project.replace("adapter.yaml", "identity:\n  issuer: ${ISSUER_URL}", "identity: dev")
        else:
            self._site = SignInSite(project, stack).configure().serve()
        self.server = self._site.servers[0] if way == "sign_in" else stack.enter_context(project.serve())

    def client(self, route="support", **claims):
        return Client(f"{self.server.url}/mcp/{route}", self.project.token(route, **SENIOR | claims))

    def waiting_page(self):
        if self.way == "sign_in":
            client = self._site.client(self._site.sign_in(self._site.product.account("senior")))
        elif self.way == "dev":
            claims = ("--scope", "support refunds", "--claim", "groups=senior", "--claim", "tenant=acme")
            token = self.project.run("token", "support", "--sub", secrets.token_hex(4), *claims).stdout.strip()
            client = Client(f"{self.server.url}/mcp/support", token)
        else:
            client = self.client()
        return f"/approvals/{ask(client)}"

    def finish_sign_in(self, browser, begun, sub=None, **claims):
        """From the answer that begins a sign-in, to the last page, as the browser's owner unless there is a `sub`.

        Only `login` takes claims.
        """
        sub = sub or self._owners[browser]
        if self.way == "dev":
            form = {"csrf": field(begun, "csrf"), "sub": sub, "claims": json.dumps(LEAD)}
            answer = browser.post(form_address(begun), call=field(begun, "call"), **form)
        elif self.way == "login":
            answer = browser.get(self.project.issuer.authorise(begun.headers["location"], LEAD | claims | {"sub": sub}))
        else:
            product = self._site.product
            answer = browser.get(product.log_in(begun.headers["location"], product.account("lead", id=sub)))
        while answer.is_redirect:
            answer = browser.get(answer.headers["location"])
        return answer

    def signed_in(self, **claims):
        browser = Browser(self.server)
        assert self.finish_sign_in(browser, browser.get("/approvals"), **claims).status_code == 200
        return browser

    def after_a_session(self):
        """A browser whose session has ended, and the token of the forms that it was shown."""
        browser = self.signed_in()
        csrf = field(browser.get("/approvals"), "csrf")
        del browser.cookies["adapter_session"]
        return browser, csrf


@pytest.fixture(scope="session")
def _offices(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield cache(lambda way: Office(stack.enter_context(Project(tmp_path_factory.mktemp(way) / "shop")), stack, way))


@pytest.fixture
def office(_offices):
    """Under `identity.login`. Tests share it."""
    return _offices("login")


@pytest.fixture(params=["login", "sign_in", "dev"])
def any_office(_offices, request):
    return _offices(request.param)
