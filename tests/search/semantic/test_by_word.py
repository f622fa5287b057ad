"""Adding up kept words gives what comparing the whole text would."""

import numpy as np
import pytest

from adapter.search.semantic import by_word
from adapter.search.semantic.by_word import MOST_WORDS, ClosenessByWord
from adapter.search.semantic.static import StaticModel
from adapter.search.semantic.vectors import cosines, unit

TOOLS = unit(np.random.default_rng(1).standard_normal((300, 256), np.float32))
SHORT = [["refund", "unshippable", "order", "order"], ["订单", "naïve"], []]
LONG = [[f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[: MOST_WORDS + 1]], ["order"], []]


@pytest.fixture(scope="module")
def model():
    return StaticModel()


@pytest.mark.parametrize("texts", [SHORT, LONG])
def test_the_closeness_is_that_of_the_whole_text(model, texts):
    whole = cosines(model.embed([" ".join(text) for text in texts]), TOOLS)
    assert np.abs(whole).max() > 0.1
    assert ClosenessByWord(TOOLS, model.sum_tokens).closeness(texts) == pytest.approx(whole, abs=1e-5)


@pytest.mark.parametrize("kept", [1, 100])
def test_earlier_queries_change_no_closeness(model, monkeypatch, kept):
    monkeypatch.setattr(by_word, "KEPT_WORDS", kept)
    used = ClosenessByWord(TOOLS, model.sum_tokens)
    used.closeness([["ticket", "order", "naïve"]])
    assert np.array_equal(used.closeness(SHORT), ClosenessByWord(TOOLS, model.sum_tokens).closeness(SHORT))


@pytest.mark.parametrize("texts", [SHORT, LONG])
@pytest.mark.parametrize("size", [0, 1, 7, 200])
def test_hidden_tools_change_no_closeness(model, texts, size):
    visible = np.random.default_rng(size).permutation(len(TOOLS)) < size
    alone = ClosenessByWord(TOOLS[visible], model.sum_tokens).closeness(texts)
    assert np.array_equal(ClosenessByWord(TOOLS, model.sum_tokens).closeness(texts)[:, visible], alone)


def test_a_word_is_compared_with_the_tools_once_and_a_long_query_keeps_none(model):
    asked = []
    index = ClosenessByWord(TOOLS, lambda texts: asked.extend(texts) or model.sum_tokens(texts))
    for texts in ([["open", "ticket"]], [["close", "ticket"], ["ticket"]], LONG[:1], [["worda"]]):
        index.closeness(texts)
    assert asked == ["open", "ticket", "close", " ".join(LONG[0]), "worda"]
