"""From a request's bytes back to the arguments with which a tool might send them."""

import json
import re
from itertools import islice, product
from urllib.parse import parse_qsl, unquote

from tests.oracle.shapes import Shape

MAX_READINGS = 64


def arguments_for(tool, sent):
    """Guesses. One counts only if the pipeline then makes the same bytes, so a bad one cannot hide a widening."""
    binding, request = tool.operation.binding, sent.request
    path, _, query = request.target.partition("?")
    pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(binding.template))
    if binding.method != request.method or not (match := re.fullmatch(pattern, path)):
        return
    pairs = {
        "path": [(name, unquote(text)) for name, text in match.groupdict().items()],
        "query": parse_qsl(query, keep_blank_values=True),
        "header": request.headers,
    }
    shape = Shape.of(tool.operation.schema)
    readings = {each.argument: _parameter(each, pairs[each.place], shape) for each in binding.parameters}
    for each in binding.parameters:
        # Some values leave no trace in the bytes, as an empty object does, or are nested too deep to be parsed here.
        if (given := sent.parameters.get((each.place, each.name))) not in readings[each.argument]:
            readings[each.argument].insert(0, given)
    for parameters in islice(_combinations(readings), MAX_READINGS):
        for body in _bodies(binding.body, request.body):
            yield from _less_pins(tool, parameters | body)


def _parameter(parameter, pairs, shape):
    shape = shape.field(parameter.argument)
    if parameter.style == "deepObject":
        members = {
            name[len(parameter.name) + 1 : -1]: text for name, text in pairs if name.startswith(f"{parameter.name}[")
        }
        whole = {name: _scalar(text, shape.field(name)) for name, text in members.items()}
        # The same pair may come from a parameter that is named like a member.
        parts = [{name: each for name, each in whole.items() if name != left_out} for left_out in whole]
        return [*(value for each in (whole, *parts) for value in _combinations(each) if value), None, {}]
    texts = [text for name, text in pairs if name == parameter.name]
    if "array" in shape.types and texts:
        items = texts if parameter.explode and parameter.place == "query" else re.findall("[^,]+", texts[0])
        return [list(each) for each in product(*(_scalar(text, shape.items) for text in items))]
    readings = [value for text in texts for value in _scalar(text, shape)]
    return readings if readings and "[" not in parameter.name else [*readings, None]


def _scalar(text, shape):
    if re.fullmatch(r"[\d.]+|true|false", text) and shape.types != ["string"]:
        return [json.loads(text), text] if "string" in shape.types else [json.loads(text)]
    return [text]


def _combinations(readings):
    for values in product(*readings.values()):
        yield {name: value for name, value in zip(readings, values, strict=True) if value is not None}


def _bodies(body, content):
    if body is None or content is None:
        return [{}]
    value = json.loads(content)
    if not body.flattened:
        return [{body.arguments[0]: value}, {}]
    return [value] if isinstance(value, dict) else []


def _less_pins(tool, arguments):
    """A caller leaves out what the gateway fills, which may be all of an object."""
    hidden = tool.operation.schema["properties"].keys() - tool.schema["properties"].keys()
    arguments = {name: value for name, value in arguments.items() if name not in hidden}
    yield arguments
    for pin in tool.pins:
        arguments = _without(arguments, pin.argument.split("."))
    yield arguments
    yield {name: value for name, value in arguments.items() if value != {}}


def _without(value, path):
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if [name] != path}
    return {name: _without(item, path[1:]) if name == path[0] else item for name, item in kept.items()}
