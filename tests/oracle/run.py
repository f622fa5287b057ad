"""Holds the diff against what random mutations really do: `python -m tests.oracle.run`."""

import argparse
import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from tests.oracle.history import STEPS, history
from tests.oracle.judge import changes, gain, verdict
from tests.oracle.mutations import changed_values

VERDICTS = ("widens", "review", "narrows", "nothing")


@dataclass(frozen=True)
class Trial:
    edits: int
    seen: str
    """What the oracle saw: a gain, a loss with nothing gained, or the same."""
    verdict: str
    miss: str
    """The whole account, if there was a gain and the diff did not report it."""


def trials(seed):
    found = []
    try:
        for step, (old, new, edits) in enumerate(history(seed), 1):
            found.append(_trial(old, new, edits, f"seed {seed}, step {step}"))
    except Exception as error:
        error.add_note(f"seed {seed}, step {len(found) + 1}")
        raise
    return found


def _trial(old, new, edits, place):
    reported, title = changes(old, new), f"{place}: {', '.join(edits)}"
    if witness := gain(old, new):
        seen, miss = "gain", _miss(title, old, new, reported, witness)
    elif witness := gain(new, old):
        # To undo a narrowing widens, so the witness tests a second pull request.
        seen, miss = "loss", _miss(f"{title}, undone", new, old, changes(new, old), witness)
    else:
        seen, miss = "same", ""
    return Trial(len(edits), seen, verdict(reported), miss)


def _miss(title, old, new, reported, witness):
    if verdict(reported) in ("widens", "review"):
        return ""
    messages = [change.message for change in reported]
    return "\n  ".join([title, *changed_values(old.files, new.files), f"the diff says: {messages}", f"but {witness}"])


def summary(found):
    counts = Counter((trial.seen, trial.verdict) for trial in found)
    lines = [f"{'oracle saw':<12}" + "".join(f"{each:>9}" for each in VERDICTS)]
    for seen in ("gain", "loss", "same"):
        lines.append(f"{seen:<12}" + "".join(f"{counts[seen, each]:>9}" for each in VERDICTS))
    losses = [trial for trial in found if trial.seen == "loss"]
    lines.append(_shares("true narrowings", losses))
    lines.append(_shares("that are one edit", [trial for trial in losses if trial.edits == 1]))
    lines.append(f"{len(found)} mutations, {sum(bool(trial.miss) for trial in found)} missed.")
    return "\n".join(lines)


def _shares(what, losses):
    review, widens = (
        sum(trial.verdict == each for trial in losses) / max(len(losses), 1) for each in ("review", "widens")
    )
    return f"Of {len(losses)} {what}, the diff calls {review:.1%} review and {widens:.1%} widens."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutations", type=int, default=20_000, help=f"rounded up to a multiple of {STEPS}")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--show", type=int, metavar="STEP", help="print the seed's files before this step, and stop")
    options = parser.parse_args()
    if options.show is not None:
        print(json.dumps(list(history(options.seed))[options.show - 1][0].files, indent=1))
        return 0
    found = []
    with ProcessPoolExecutor() as pool:
        for batch in pool.map(trials, range(options.seed, options.seed - (-options.mutations // STEPS))):
            found += batch
            print("".join(f"{trial.miss}\n\n" for trial in batch if trial.miss), end="", flush=True)
    print(summary(found))
    return int(any(trial.miss for trial in found))


if __name__ == "__main__":
    sys.exit(main())
