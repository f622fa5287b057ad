"""Why a call has no values."""

NOT_YOURS = "is set by the gateway, so leave it out"


class InvalidArguments(Exception):
    """The caller's mistake. The message names each bad argument and what fits, and repeats no value."""


class UnfitPin(Exception):
    """A pin's value cannot be sent as its argument."""

    def __init__(self, argument: str) -> None:
        super().__init__(argument)
        self.argument = argument
