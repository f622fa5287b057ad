"""Time passes between a decision and a send: in a source's queue, for a credential, and between attempts."""


class Clearance:
    """Asked at the last moment before each attempt. This one never objects; the gateway has one that does."""

    async def objection(self, *, waited: bool, retry: bool) -> str | None:
        """Why the attempt must not be made, if it must not."""
        return None


ALWAYS = Clearance()
