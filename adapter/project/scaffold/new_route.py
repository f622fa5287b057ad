"""A new route that opens one scope's read tools, with tests that pass."""

import os
from collections.abc import Callable
from pathlib import Path

from adapter.model.diagnostic import CommandError
from adapter.project.load import Project, load_project
from adapter.project.locks import compiled_locks
from adapter.project.scaffold.publish import create, creating
from adapter.project.scaffold.render import render
from adapter.review.lock.file import lock_file


def create_route(root: Path, name: str, progress: Callable[[str], None]) -> list[str]:
    """Returns the new files. Other locks stay as they are, so no pending change is locked along with it."""
    file, lock = f"routes/{name}.yaml", lock_file(name)
    for taken in (file, f"routes/{name}.yml", lock):
        if os.path.lexists(root / taken):
            raise CommandError(f"{taken} already exists; edit it, or choose another name")
    with creating({root / file: _route_file(name, load_project(root, progress=progress))}):
        create({root / lock: compiled_locks(load_project(root, progress=progress))[name].text.encode()})
    return [file, lock]


def _route_file(name: str, project: Project) -> bytes:
    opened: dict[tuple[str, str], list[str]] = {}
    asking = set()
    for tool in project.catalog.capabilities.values():
        if tool.risk == "read" and tool.enabled and tool.exposure == "model":
            opened.setdefault((tool.source, tool.scope), []).append(tool.name)
            if tool.approval.can_ask:
                asking.add((tool.source, tool.scope))
    sources = list(project.specs)
    # A tool that can ask for approval would need approvers, whom only the user can name.
    choices = sorted(opened.keys() - asking, key=lambda key: (sources.index(key[0]), key[1]))
    declares_tenants = project.settings.value.tenant_claims is not None
    if not choices:
        return render(
            "route.yaml", name=name, source=sources[0], scopes=[], tools=[], declares_tenants=declares_tenants
        )
    source, scope = choices[0]
    tools = opened[source, scope]
    return render(
        "route.yaml", name=name, source=source, scopes=[scope], tools=tools, declares_tenants=declares_tenants
    )
