"""Calls that wait, an issuer that signs people in, and a browser with no engine."""

import base64
import hashlib
import html
import re
import secrets
import time
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt

from tests.support.loopback import Answer, Issuer
from tests.support.mcp import HTTP

LEAD = {"groups": ["lead"], "tenant": "acme"}
SENIOR = {"scope": "support refunds", "groups": ["senior"], "tenant": "acme"}


def ask(client, **arguments):
    """The ID of a refund that waits."""
    reply = client.call("dangerous", "order_refund_apply", {"order_id": "7", "amount": 250} | arguments)
    assert reply.outcome == "approval_required", reply.response.text
    return reply.error["call_id"]


def approve(server, call_id):
    """As a lead, through the approvals API."""
    headers = {"authorization": f"Bearer {server.project.token('approvals', **LEAD)}"}
    assert HTTP.post(f"{server.url}/approvals/{call_id}/approve", headers=headers).status_code == 200


class SigningIn(Issuer):
    """Adds the code flow with PKCE. It takes a code any number of times, so that the adapter's own checks show."""

    def __init__(self):
        super().__init__()
        self._codes = {}

    def authorise(self, location, id_token=(), userinfo=(), scope=None, key=None):
        """Plays the login form, and returns where the browser is sent back to."""
        asked, code, now = dict(parse_qsl(urlsplit(location).query)), secrets.token_urlsafe(), int(time.time())
        claims = {"iss": self.url, "aud": asked["client_id"], "sub": f"lead-{secrets.token_hex(4)}", "iat": now}
        claims |= {"exp": now + 60, "nonce": asked["nonce"], **dict(id_token)}
        signed = jwt.encode({"alg": "ES256", "kid": self.keys[-1].kid}, claims, key or self.keys[-1])
        tokens = {"access_token": code, "token_type": "Bearer", "id_token": signed, "scope": scope or asked["scope"]}
        self._codes[code] = asked["code_challenge"], tokens, {"sub": claims["sub"], **dict(userinfo)}
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def respond(self, request):
        match request.path:
            case "/.well-known/openid-configuration":
                answer = super().respond(request)
                answer.body |= {f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "userinfo")}
                answer.body["id_token_signing_alg_values_supported"] = ["ES256"]
                return answer
            case "/token":
                challenge, tokens, _ = self._codes[request.form["code"]]
                proof = base64.urlsafe_b64encode(hashlib.sha256(request.form["code_verifier"].encode()).digest())
                fits = proof.decode().rstrip("=") == challenge
                return Answer(tokens) if fits else Answer({"error": "invalid_grant"}, 400)
            case "/userinfo":
                return Answer(self._codes[request.headers["authorization"].split()[1]][2])
        return super().respond(request)


class Browser:
    """Sends every address to `server`, as the proxy in front of it would, and follows no redirect."""

    def __init__(self, server):
        self.server, self.cookies = server, {}

    def get(self, address):
        return self._send("GET", address)

    def post(self, address, **form):
        return self._send("POST", address, data=form)

    def _send(self, method, address, **options):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        target = urlsplit(address)._replace(scheme="", netloc="").geturl()
        headers = {"accept": "text/html", "cookie": cookie}
        response = HTTP.request(method, self.server.url + target, headers=headers, **options)
        for header in response.headers.get_list("set-cookie"):
            self.cookies |= {name: morsel.value for name, morsel in SimpleCookie(header).items()}
        self.cookies = {name: value for name, value in self.cookies.items() if value}
        return response


def field(page, name):
    """The value of a form's first input of that name."""
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


def text_of(page):
    """What a person reads."""
    return " ".join(html.unescape(re.sub(r"(?s)<head>.*</head>|<[^>]*>", "", page.text)).split())


def form_address(page):
    """Where the last form of a page is sent."""
    return html.unescape(re.findall(r'<form[^>]* action="([^"]*)"', page.text)[-1])


def link(page, text):
    """Where the first link with this in it leads."""
    links = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', page.text)
    return next(html.unescape(address) for address, label in links if text in label)


def comment_in(page):
    return html.unescape(re.search(r'(?s)<textarea id="comment"[^>]*>\n(.*?)</textarea>', page.text)[1])
