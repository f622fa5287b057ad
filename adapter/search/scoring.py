"""A score for every visible tool: words and meaning fused, then nudged by what is known of the tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from adapter.model.capability import Capability
from adapter.search.documents import ToolText, first_sentence
from adapter.search.lexical import Floats, LexicalIndex, Mask, Match, Visible
from adapter.search.query import Concept, Query, Step
from adapter.search.text import terms

MEANING = 0.6
"""The model's share of a score; the rest is lexical."""
DEPRECATED = 0.8
WRITE_FOR_QUESTION = 0.8
UNASKED_DELETE = 0.8
UNASKED_ADMIN = 0.85
"""For a tool under `/admin/`: few callers are administrators, and it often has an ordinary twin."""
LONG_SUMMARY = 0.15
"""The exponent by which a longer summary lowers a score: "List users" is wanted more often than its special cases."""
PRIORITY = 0.03
"""The most that `priority` moves a score."""
CLOSE, RELATED = 0.3, 0.08
"""The closeness that makes a match with no shared word, and that which is enough once some tool matches."""
SHOWN_WORDS = 4


@dataclass(frozen=True, slots=True)
class Scores:
    steps: Floats
    """A row for each step of the query and a column for each tool; 0 for one that is hidden or no match."""
    matches: dict[Concept, Match]

    def words_matched(self, tool: int) -> list[str]:
        """The words of the query that count most for a tool, less the characters of a Chinese word that is there."""
        scores = {concept.text: match.scores[match.tools == tool].sum() for concept, match in self.matches.items()}
        shown: list[str] = []
        for word in sorted(filter(scores.get, scores), key=lambda word: (len(word) == 1, -scores[word])):
            if len(shown) < SHOWN_WORDS and (word.isascii() or not any(word in other for other in shown)):
                shown.append(word)
        return shown


class Scorer:
    def __init__(self, tools: Sequence[Capability], documents: Sequence[ToolText]) -> None:
        self._index = LexicalIndex(documents)
        self._nudges = _nudges(tools)

    def score(self, query: Query, visible: Visible, closeness: Floats | None) -> Scores:
        """It works in place, `closeness` too: on a large catalog, each new array shows in the cost of a search."""
        concepts = dict.fromkeys(concept for step in query.steps for concept in step.concepts)
        matches = {concept: match for concept in concepts if (match := self._index.match(concept, visible))}
        rows = np.zeros((len(query.steps), len(visible.mask)), dtype=np.float32)
        for at, (row, step) in enumerate(zip(rows, query.steps, strict=True)):
            matching = _add_words(row, step, matches)
            _scale(row, 1 if closeness is None else 1 - MEANING)
            if closeness is not None:
                matching |= _add_meaning(row, closeness[at], visible, on_topic=bool(matching.any()))
            row *= self._nudges[step.asks, step.removes, step.administers]
            row *= matching
            _scale(row, 1)
        return Scores(rows, matches)


def _add_words(scores: Floats, step: Step, matches: Mapping[Concept, Match]) -> Mask:
    """Gives the tools that share enough of the step's words to be a match."""
    evidence = np.zeros(len(scores), np.uint16)
    for concept in step.concepts:
        if match := matches.get(concept):
            np.add.at(scores, match.tools, match.scores)
            np.add.at(evidence, match.tools, np.uint16(2 if concept.telling else 1))
    return evidence >= (2 if len(step.concepts) > 1 else 1)


def _add_meaning(scores: Floats, closeness: Floats, visible: Visible, *, on_topic: bool) -> Mask:
    """Gives the tools that are near enough in meaning to be a match."""
    seen = closeness if visible.total == len(closeness) else closeness[visible.mask]
    lowest, highest = float(seen.min()), float(seen.max())
    # Scaling makes some tool the best for any query, so only the unscaled closeness can tell that none fits.
    near = closeness >= (RELATED if on_topic or highest >= CLOSE else CLOSE)
    closeness -= lowest
    # With no tool close, the differences are noise, and are not blown up to the full scale.
    closeness *= MEANING / max(highest - lowest, CLOSE)
    scores += closeness
    return np.asarray(near & visible.mask)


def _nudges(tools: Sequence[Capability]) -> dict[tuple[bool, ...], Floats]:
    """Each tool's factor, by whether a step asks for facts, asks to remove something and mentions an administrator."""
    priors = np.array([_prior(tool) for tool in tools], dtype=np.float32)
    writes = np.array([tool.risk != "read" for tool in tools], dtype=bool)
    deletes = np.array([tool.operation.as_http.method == "DELETE" for tool in tools], dtype=bool)
    for_admins = np.array(["admin" in tool.operation.as_http.path.lower().split("/") for tool in tools], dtype=bool)
    nudges: dict[tuple[bool, ...], Floats] = {}
    for asks, removes, administers in product((False, True), repeat=3):
        factors = nudges[asks, removes, administers] = priors.copy()
        factors[writes] *= WRITE_FOR_QUESTION if asks else 1
        factors[deletes] *= 1 if removes else UNASKED_DELETE
        factors[for_admins] *= 1 if administers else UNASKED_ADMIN
    return nudges


def _prior(tool: Capability) -> float:
    summary = first_sentence(tool.operation.summary)
    # The length of Chinese text in terms is not comparable, so it counts as usual, as does no summary.
    length = min(max(len(terms(summary)), 2), 12) if summary and summary.isascii() else 4
    nudge = PRIORITY * tool.priority / (abs(tool.priority) + 10)
    return float(length**-LONG_SUMMARY * (1 + nudge) * (DEPRECATED if tool.operation.deprecated else 1))


def _scale(scores: Floats, best: float) -> None:
    scores /= max(float(scores.max(initial=0)), 1e-9) / best
