"""Makes a JSON value fit a size by leaving out whole items, and says what it left out."""

from adapter.model import jsontext
from adapter.model.values import Json, JsonObject

_LEAST_SHARE = 120
"""Below this many bytes, a part of a member says too little to be worth keeping."""
_MAX_NOTES = 5
_MAX_LEVELS = 24


def cut_text(text: str, size: int) -> str:
    """At most `size` bytes, ending at a line's end if one is near."""
    kept = text.encode()[:size].decode(errors="ignore")
    end = kept.rfind("\n")
    return kept[: end + 1] if end > len(kept) * 0.8 and len(kept) < len(text) else kept


class Cutter:
    def __init__(self) -> None:
        self._notes: list[str] = []

    def left_out(self) -> str:
        more = f", and parts of {len(self._notes) - _MAX_NOTES} more fields" * (len(self._notes) > _MAX_NOTES)
        return ", ".join(self._notes[:_MAX_NOTES]) + more

    def fit(self, value: Json, size: int, where: tuple[str, ...] = ()) -> Json:
        if _size(value) <= size:
            return value
        if type(value) is str:
            return self._string(value, size, where)
        if type(value) not in (list, dict) or len(where) >= _MAX_LEVELS:
            self._note(1, 1, "values", where)
            return None
        return self._list(value, size, where) if type(value) is list else self._object(value, size, where)

    def _string(self, value: str, size: int, where: tuple[str, ...]) -> str:
        room = max(size - 5, 0)
        kept = cut_text(value, room)
        while kept and (escaped := _size(kept) - 2) > room:
            kept = kept[: len(kept) * room // escaped]
        self._note(len(value) - len(kept), len(value), "characters", where)
        return kept + "…"

    def _list(self, value: list[Json], size: int, where: tuple[str, ...]) -> list[Json]:
        kept, room = [], size - 1
        for item in value:
            if (room := room - _size(item) - 1) < 0:
                break
            kept.append(item)
        if not kept and size >= _LEAST_SHARE:
            kept = [self.fit(value[0], size - 2, (*where, "0"))]
        if len(kept) < len(value):
            self._note(len(value) - len(kept), len(value), "items", where)
        return kept

    def _object(self, value: JsonObject, size: int, where: tuple[str, ...]) -> JsonObject:
        """Small members, such as a total or a cursor, stay whole. The large ones share the room that is left."""
        sizes = {name: _size(name) + _size(item) + 2 for name, item in value.items()}
        names = sorted(value, key=sizes.__getitem__)
        room, kept = size - 1, {}
        for n, name in enumerate(names):
            share = room // (len(names) - n)
            is_crowded = len(names) - n > 16  # A map of records: whole ones say more than slivers of them all.
            if sizes[name] <= (room if is_crowded else share):
                kept[name] = value[name]
            elif (own := (room if is_crowded and not kept else share) - _size(name) - 2) >= _LEAST_SHARE:
                kept[name] = self.fit(value[name], own, (*where, name))
            else:
                continue
            room -= _size(name) + _size(kept[name]) + 2
        if len(kept) < len(value):
            self._note(len(value) - len(kept), len(value), "fields", where)
        return {name: kept[name] for name in value if name in kept}

    def _note(self, count: int, total: int, noun: str, where: tuple[str, ...]) -> None:
        place = f' of "{".".join(where)[:80]}"' if where else ""
        self._notes.append(f"{count:,} of the {total:,} {noun}{place}")


def _size(value: Json) -> int:
    return len(jsontext.dumps(value))
