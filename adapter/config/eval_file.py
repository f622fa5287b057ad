"""routes/NAME.eval.yaml: a team's own queries, and the tools that they should find."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from adapter.config.fields import Text
from adapter.config.strict import Strict, mistake

SUFFIXES = (".eval.yaml", ".eval.yml")

_Tools: TypeAlias = Annotated[
    list[Text],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=list[Text] | Text
    ),
]


class QueryEntry(Strict):
    query: Text
    """What a user would say."""
    expect: _Tools | None = None
    """Tools that must all be found. The query's recall is the share of them among the hits. With `[]`, there must be no
    hits."""
    any: Annotated[_Tools, Field(min_length=1)] | None = None
    """In place of `expect`: tools of which one is enough."""

    @model_validator(mode="after")
    def _says_what_is_right(self) -> Self:
        if (self.expect is None) == (self.any is None):
            raise mistake("bad-query", 'needs either "expect" or "any"', "write expect: [order_get]")
        return self


class EvalFile(Strict):
    version: Literal[1]
    """The format of this file."""
    threshold: Annotated[float, Field(ge=0, le=100)] = 90
    """In percent. A lower recall fails."""
    claims: dict[str, Any] | None = Field(default=None, alias="as")
    """The claims of the caller. Without them, every tool of the route is searched."""
    queries: Annotated[list[QueryEntry], Field(min_length=1)]
    """The queries, each with the tools that it should find."""
