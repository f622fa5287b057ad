"""The `search` of adapter.yaml."""

from typing import Annotated, Literal, Self

from pydantic import Field, Tag, model_validator

from adapter.config.fields import Text
from adapter.config.strict import Strict, mistake, word_or_mapping
from adapter.config.variables import PeriodText, Secret, Url


class EmbeddingModel(Strict):
    model: Text
    """A hub name or a folder; with `url`, the endpoint's name for the model."""
    url: Url | None = None
    """Of an endpoint that speaks OpenAI's embeddings API. Without it, the model is ONNX and runs here."""
    api_key: Secret | None = None
    """Sent to the endpoint as a bearer token."""
    timeout: PeriodText = "2s"
    """The longest that a search waits for the model."""

    @model_validator(mode="after")
    def _key_has_an_endpoint(self) -> Self:
        if self.api_key and not self.url:
            raise mistake(
                "missing-key", 'has an "api_key" and no "url"', 'add the endpoint\'s "url", or remove the key'
            )
        return self


class Search(Strict):
    semantic: Annotated[
        Annotated[Literal["builtin", "off"], Tag("(word)")] | Annotated[EmbeddingModel, Tag("(mapping)")],
        word_or_mapping(),
    ] = "builtin"
    """Where meaning comes from: `builtin`, `off`, or a model."""
    glossary: dict[Text, list[Text]] = Field(default_factory=dict)
    """The project's own synonyms: a word of the API, and what users say for it."""
