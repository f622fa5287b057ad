"""Tables of the keys of the project's files, from the models that read those files."""

import inspect
import json
import tomllib
import typing
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from adapter.config.eval_file import EvalFile
from adapter.config.fields import format_duration
from adapter.config.policy_file import PolicyFile
from adapter.config.route_file import RouteFile
from adapter.config.settings import Settings
from adapter.model.values import Rate
from manual.markdown import table

Model: TypeAlias = type[BaseModel]

FILES = (Settings, PolicyFile, RouteFile, EvalFile)
LINKS: dict[str, dict[str, str]] = tomllib.loads(Path(__file__).with_name("links.toml").read_text("utf-8"))


def keys_table(names: Sequence[str], tabled: Collection[str]) -> str:
    """A nested or inherited key is left out if its model is among `tabled`, and so has a table of its own."""
    models = [MODELS[name] for name in names]
    if len(models) == 1:
        return table(["Key", "Default", "Meaning"], _rows(models[0], tabled))
    kinds: dict[tuple[str, ...], list[str]] = {}
    for model in models:
        for row in _rows(model, tabled):
            kinds.setdefault(row, []).extend(f"`{word}`" for word in _words(model.model_fields["type"].annotation))
    return table(["`type`", "Key", "Default", "Meaning"], [(", ".join(types), *row) for row, types in kinds.items()])


def _rows(model: Model, tabled: Collection[str], prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, field in model.model_fields.items():
        owner = next(each for each in model.__mro__ if name in inspect.get_annotations(each))
        if name == "type" or (owner is not model and owner.__name__ in tabled):
            continue
        if not field.description:
            raise ValueError(f"{owner.__name__}.{name} needs a docstring")
        key, link = field.alias or name, LINKS.get(owner.__name__, {}).get(name)
        shown = f"[`{prefix}{key}`]({link})" if link else f"`{prefix}{key}`"
        yield shown, _default(field), field.description + _choices(field)
        for inner, between in _nested(field.annotation):
            if inner.__name__ not in tabled:
                yield from _rows(inner, tabled, f"{prefix}{key}.{between}")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", [], {}) or isinstance(value, BaseModel):
        return ""
    if isinstance(value, float):  # Only a duration is read into one.
        return f"`{format_duration(value)}`"
    if isinstance(value, list):
        return f"`[{', '.join(map(str, value))}]`"
    return f"`{value if isinstance(value, str | Rate) else json.dumps(value)}`"


def _choices(field: FieldInfo) -> str:
    """The words that a key takes, unless its docstring names them all."""
    words = [f"`{word}`" for word in _words(field.annotation)]
    if all(word in (field.description or "") for word in words):
        return ""
    return f" It is {'one of ' * (len(words) > 1)}{', '.join(words)}."


def _words(annotation: Any) -> list[object]:
    if typing.get_origin(annotation) is Literal:
        return list(typing.get_args(annotation))
    return [word for part in _parts(annotation) for word in _words(part)]


def _nested(annotation: Any, between: str = "") -> list[tuple[Model, str]]:
    """Each model inside a type, with the names that a user chooses on the way to it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [(annotation, between)]
    between += "NAME." * (typing.get_origin(annotation) is dict)
    return list(dict.fromkeys(found for part in _parts(annotation) for found in _nested(part, between)))


def _parts(annotation: Any) -> tuple[Any, ...]:
    return typing.get_args(annotation)[: 1 if typing.get_origin(annotation) is Annotated else None]


def _models_under(model: Model) -> Iterator[Model]:
    yield from (each for each in model.__mro__ if issubclass(each, BaseModel))
    for field in model.model_fields.values():
        for inner, _ in _nested(field.annotation):
            yield from _models_under(inner)


MODELS = {model.__name__: model for file in FILES for model in _models_under(file)}
