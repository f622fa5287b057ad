"""A short run of what `make oracle` does at length."""

from collections import Counter

import pytest

from tests.oracle.history import history
from tests.oracle.probes import permitted_calls
from tests.oracle.readback import arguments_for
from tests.oracle.run import trials


@pytest.fixture(scope="module")
def found():
    return [trial for seed in range(5) for trial in trials(seed)]


def test_no_widening_passes_as_a_narrowing_or_as_nothing(found):
    misses = [trial.miss for trial in found if trial.miss]
    assert not misses, "\n\n".join(misses)


def test_the_oracle_sees_many_mutations_widen_and_many_narrow(found):
    seen = Counter(trial.seen for trial in found)
    assert min(seen["gain"], seen["loss"]) > len(found) / 6


def test_the_diff_calls_most_true_narrowings_narrowings(found):
    verdicts = [trial.verdict for trial in found if trial.seen == "loss"]
    assert verdicts.count("narrows") > len(verdicts) / 2


@pytest.mark.parametrize("seed", range(5))
def test_every_request_is_read_back_to_arguments_that_send_it(seed):
    version, _, _ = next(history(seed))
    probes = permitted_calls(version)
    assert probes
    for probe in probes:
        again = (version.send(probe.caller, probe.tool, each) for each in arguments_for(probe.tool, probe.sent))
        assert probe.sent.request in (getattr(sent, "request", None) for sent in again), probe.arguments
