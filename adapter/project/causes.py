"""Keeps a report to the mistakes that a user made: not those that follow from them, and not without their causes."""

import re
from collections.abc import Sequence

from adapter.config.route_file import RouteFile
from adapter.model.capability import Catalog
from adapter.model.diagnostic import Diagnostic, did_you_mean
from adapter.policy.globs import glob_matches
from adapter.project.sources import Sources

_UNKNOWN = ("unknown-tool", "unknown-scope")
_LOCK_CAUSES = ("edited-lock", "other-rules")
_MISPLACED = ("outside-allow", "wrong-risk", "inactive-tool", "disabled-tool")


def own_mistakes(found: list[Diagnostic], route: RouteFile, sources: Sources, catalog: Catalog) -> list[Diagnostic]:
    """A route's diagnostics, less those that may follow from a mistake in adapter.yaml, a spec or a policy file."""
    if not sources.inputs:
        return []
    read = {source.name for source in sources.inputs}
    uses_broken = bool(sources.broken) and any(grant.source not in read for grant in route.grants)
    known = {*catalog.capabilities, *(tool.scope for tool in catalog.capabilities.values())}
    entries = [entry for source in sources.inputs if source.policy for entry in source.policy.value.operations.values()]
    lost = {word for entry in entries for word in (entry.name, entry.scope) if word}.union(sources.damaged) - known
    near = [word.lower() for word in sources.damaged - known]

    def follows(diagnostic: Diagnostic) -> bool:
        words = _quoted(diagnostic)
        if diagnostic.code == "unknown-source":
            return not sources.broken.isdisjoint(words)
        if diagnostic.code in _UNKNOWN and words:
            word = words[-1]
            if uses_broken and diagnostic.code == "unknown-tool":
                return True
            return any(glob_matches(word, name) for name in lost) or bool(did_you_mean(word, near))
        return diagnostic.code in _MISPLACED and not sources.damaged.isdisjoint(words[:1])

    return [diagnostic for diagnostic in found if not follows(diagnostic)]


def errors_with_causes(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Other warnings wait until the errors are mended, but not one that says why something named is missing."""
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    missing = tuple(f"{key} " for error in errors if error.code == "unknown-operation" for key in _quoted(error))
    return errors + [d for d in diagnostics if d.code in _LOCK_CAUSES or d.message.startswith(missing)]


def _quoted(diagnostic: Diagnostic) -> list[str]:
    return re.findall(r'"([^"]+)"', diagnostic.message)
