"""A source's `mcp`: how its server is reached."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from adapter.config.fields import matching
from adapter.config.strict import Strict, mistake, refuse_at
from adapter.config.variables import EXPANDED, MOVE_IT, PeriodText, Url, has_only_variable_secrets, unless_variable
from adapter.model.values import Json

_SECRET = r"(token|secret|passw(or)?d|pwd|credentials?|(api|access|private|secret|auth)?[-_]?key|(^|[-_])pat)"
_SECRET_NAME = re.compile(rf"{_SECRET}$", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(
    rf"://[^/@:\s]*:(?!\$\{{)[^/@\s]+@|(^-+|[?&])[\w-]*{_SECRET}=(?!\$\{{)[^&]|\bBearer (?!\$\{{)\S", re.IGNORECASE
)
_variable_name = matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable", "use letters, digits and _")


def is_secret_name(name: str) -> bool:
    """Of a variable or an option, such as GITHUB_TOKEN or --api-key."""
    return bool(_SECRET_NAME.search(name))


def holds_a_secret(text: str) -> bool:
    """As a URL's password or query, an option's value or a bearer token."""
    return bool(_SECRET_IN_TEXT.search(text))


def _passable(text: Json) -> None:
    if isinstance(text, str) and "\0" in text:
        raise mistake("bad-value", "has a NUL character", "remove it")


_Word = Annotated[str, unless_variable(_passable)]


class McpServer(Strict):
    url: Url | None = None
    """The server's endpoint. The source then needs a `credential`, and may have `headers`, `proxy` and `tls`."""
    transport: Literal["http", "sse"] | None = None
    """For a `url`: `http` for streamable HTTP, which is the default, or `sse` for the older transport."""
    command: Annotated[list[_Word], Field(min_length=1)] | None = None
    """A program and its arguments, in place of `url`. It is started in the project's folder, with no shell."""
    env: dict[Annotated[str, AfterValidator(_variable_name)], _Word] | None = None
    """The variables of a `command`. It gets these and a minimal environment."""
    recheck: PeriodText = "60s"
    """How often the server's tools are compared with the snapshot."""

    @model_validator(mode="after")
    def _is_reached_in_one_way(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise mistake(
                "bad-value", 'needs exactly one of "url" and "command"', "write {url: URL} or {command: [PROGRAM]}"
            )
        key, needs = ("transport", "url") if self.url is None else ("env", "command")
        if getattr(self, key) is not None:
            refuse_at([((key,), mistake("bad-value", f'goes only with "{needs}"', "remove it"))])
        return self

    @model_validator(mode="after")
    def _has_no_literal_secret(self, info: ValidationInfo) -> Self:
        """The lock holds all of this text."""
        if info.context != EXPANDED:
            words = self.command or []
            named: dict[tuple[str | int, ...], tuple[str, str]] = {("url",): ("", self.url or "")}
            named |= {("env", name): (name, value) for name, value in (self.env or {}).items()}
            named |= {
                ("command", at): (words[at - 1] * words[at - 1].startswith("-"), words[at])
                for at in range(1, len(words))
            }
            refuse_at(
                (path, mistake("literal-secret", "is a secret written literally", MOVE_IT))
                for path, (name, value) in named.items()
                if holds_a_secret(value) or (is_secret_name(name) and not _is_harmless(value))
            )
        return self


def _is_harmless(value: str) -> bool:
    """A variable, a switch, the next option, or the path of a file that holds the secret."""
    return (
        has_only_variable_secrets(value)
        or value.lower() in ("", "true", "false", "0", "1")
        or value.startswith(("/", "./", "--"))
    )
