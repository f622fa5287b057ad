"""Comparisons that allow what a later release may do, which is to add."""


def lost(released, present, path="$"):
    """Where `present` lacks or changes a value of `released`. An object may gain keys, at any depth."""
    if isinstance(released, dict) and isinstance(present, dict):
        missing = [f"{path}.{key} is gone" for key in released if key not in present]
        shared = [key for key in released if key in present]
        return missing + [loss for key in shared for loss in lost(released[key], present[key], f"{path}.{key}")]
    if isinstance(released, list) and isinstance(present, list) and len(released) == len(present):
        pairs = enumerate(zip(released, present, strict=True))
        return [loss for index, (old, new) in pairs for loss in lost(old, new, f"{path}[{index}]")]
    return [] if released == present else [f"{path} was {released!r}, and is {present!r}"]


def fields(value, path="$"):
    """The path of every key in a JSON value. The items of a list share one path."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in {f"{path}.{key}", *fields(item, f"{path}.{key}")}}
    return set()


def locks_of(project):
    locks = {path.name: path.read_bytes() for path in project.root.glob("routes/*.lock")}
    assert locks
    return locks
