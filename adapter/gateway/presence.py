"""Whether anyone still waits for a call's answer."""


class Presence:
    """A transport that can notice more than a cancelled call extends it."""

    def __init__(self) -> None:
        self.cancelled = False

    async def has_left(self) -> bool:
        return self.cancelled
