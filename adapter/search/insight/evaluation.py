"""Measures search on queries whose right tools are known."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from adapter.config.eval_file import EvalFile, QueryEntry
from adapter.config.strict import Parsed
from adapter.model.diagnostic import Diagnostic, did_you_mean
from adapter.policy.route import Route, Surface


@dataclass(frozen=True, slots=True)
class QueryOutcome:
    entry: QueryEntry
    found: tuple[str, ...]
    """The best first."""

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys(self.entry.any or self.entry.expect or ()))

    @property
    def missing(self) -> list[str]:
        missing = [name for name in self.wanted if name not in self.found]
        return [] if self.entry.any and len(missing) < len(self.wanted) else missing

    @property
    def recall(self) -> float:
        return 1 - len(self.missing) / len(self.wanted) if self.wanted else float(not self.found)

    @property
    def first_is_right(self) -> bool:
        return self.found[0] in self.wanted if self.found else not self.wanted


@dataclass(frozen=True, slots=True)
class Evaluation:
    outcomes: Sequence[QueryOutcome]

    @property
    def recall(self) -> float:
        """In percent, rounded so that 19 of 20 meets a threshold of 95."""
        return round(100 * fmean(outcome.recall for outcome in self.outcomes), 6)

    @property
    def first(self) -> float:
        """The percentage of queries whose best hit is right."""
        return round(100 * fmean(outcome.first_is_right for outcome in self.outcomes), 6)

    @property
    def confusions(self) -> list[tuple[tuple[str, str], int]]:
        """Each wanted tool with the tool that came first in its place, the commonest pair first."""
        wrong = [each for each in self.outcomes if each.found and each.wanted and not each.first_is_right]
        return Counter((_nearest(each), each.found[0]) for each in wrong).most_common()


def unreachable_tools(file: Parsed[EvalFile], route: Route, surface: Surface) -> Iterator[Diagnostic]:
    """A tool that search may not show would count as a miss for ever."""
    for index, entry in enumerate(file.value.queries):
        key = "any" if entry.any else "expect"
        for position, name in enumerate(entry.any or entry.expect or ()):
            if name in surface.tools:
                continue
            location = file.locate("queries", index, key, position)
            if name in route.tools and route.tools[name].exposure == "model":
                yield Diagnostic(
                    location, "outside-surface", f'the caller in "as" cannot reach "{name}"', 'change "as"'
                )
            else:
                fix = did_you_mean(name, surface.tools, "name a tool that the route shows to a model")
                yield Diagnostic(location, "unknown-tool", f'route "{route.name}" has no tool "{name}" to find', fix)


def _nearest(outcome: QueryOutcome) -> str:
    return next((name for name in outcome.found if name in outcome.wanted), outcome.wanted[0])
