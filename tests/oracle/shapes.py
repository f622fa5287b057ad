"""As much of a JSON Schema as is needed to guess at values. The pipeline judges each guess."""

_SCALARS = ("string", "integer", "boolean")


class Shape:
    """All that any branch of the schemas says."""

    def __init__(self, schemas, defs):
        self._defs = defs
        self._parts = [part for schema in schemas for part in self._branches(schema)]

    @classmethod
    def of(cls, schema):
        return cls([schema], schema.get("$defs", {}))

    def _branches(self, schema):
        if isinstance(schema, dict):
            yield schema
            if "$ref" in schema:
                yield from self._branches(self._defs[schema["$ref"].rpartition("/")[2]])
            for word in ("anyOf", "oneOf", "allOf"):
                for branch in schema.get(word, ()):
                    yield from self._branches(branch)

    def every(self, word):
        return [part[word] for part in self._parts if word in part]

    def listed(self, word):
        """Without repeats, in the order written."""
        lists = (value if isinstance(value, list | dict) else [value] for value in self.every(word))
        return list(dict.fromkeys(item for each in lists for item in each))

    @property
    def types(self):
        return self.listed("type") or (["object"] if self.every("properties") else list(_SCALARS))

    @property
    def items(self):
        return Shape(self.every("items"), self._defs)

    def field(self, name):
        return Shape([fields[name] for fields in self.every("properties") if name in fields], self._defs)
