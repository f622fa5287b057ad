"""`require` in adapter.yaml: what holds for every exposed tool, whatever a policy says."""

from typing import Literal, Self

from pydantic import Field, model_validator

from adapter.config.fields import Text
from adapter.config.strict import Strict, mistake


class Require(Strict):
    approval: Literal["dangerous", "write"] | None = None
    """Every tool of this risk or a higher one must have `approval: always`, even if its policy lowers the derived risk.
    It is `dangerous` or `write`."""
    pinned: bool = False
    """Every tool must be bound to each tenant claim, by a `pin`, an `owner` or a limit with `in_claim`, and no
    `free` path may escape that pin. `unpinned: true` does not excuse it."""
    returns: Literal["declared"] | None = None
    """With `declared`, every tool must have `returns: declared` or a list."""
    exceptions: dict[Text, Text] = Field(default_factory=dict, alias="except")
    """The tools that are exempt from all three, by name or by method and path, each with the reason."""

    @model_validator(mode="after")
    def _requires_something(self) -> Self:
        if not (self.approval or self.pinned or self.returns):
            raise mistake("empty-value", "requires nothing", 'add "approval", "pinned" or "returns", or remove it')
        return self
