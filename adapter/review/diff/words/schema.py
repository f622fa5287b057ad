"""What was found in a tool's arguments or its response, in words."""

from collections.abc import Mapping
from typing import assert_never

from adapter.review.diff import findings
from adapter.review.diff.words.quoting import code, codes, from_to, now_or_no_longer

_TREATMENTS: Mapping[findings.Treatment, str] = {
    "accepted": "now accepts",
    "refused": "no longer accepts",
    "undropped": "no longer drops",
    "unchecked": "no longer checks",
    "required": "now needs",
    "optional": "no longer needs",
    "dropped": "now sends calls without the once required",
}
_EFFECTS = {"looser": "loosens", "tighter": "tightens", None: "changes"}


def schema_predicate(fact: findings.SchemaFact, tool: str) -> str:
    if isinstance(fact, findings.ResponseFieldChanged):
        what = "a plain value" if fact.path is None else code(fact.path)
        inside = f" (with {codes(fact.inside)})" if fact.inside else ""
        return f"can {now_or_no_longer(fact.readable)} read {what}{inside} through {tool}"
    if isinstance(fact, findings.ResponseFieldUndeclared):
        return f"can still read {code(fact.path)}, which the spec no longer declares, through {tool}"
    place = f"{code(fact.path)} in {tool}" if fact.path else f"the arguments of {tool}"
    match fact:
        case findings.ArgumentChanged(now=treatment):
            return f"{_TREATMENTS[treatment]} {place}"
        case findings.UndeclaredChanged(accepted=accepted):
            return f"{now_or_no_longer(accepted)} accepts undeclared fields in {place}"
        case findings.OptionsChanged(values=values, accepted=accepted):
            return f"{now_or_no_longer(accepted)} accepts {codes(values)} for {place}"
        case findings.KeywordChanged(keyword=keyword):
            what = place if keyword is None else f"the {code(keyword)} of {place}"
            return f"{_EFFECTS[fact.effect]} {what} {from_to(fact.before, fact.after)}"
        case findings.PatternUnenforced(pattern=pattern):
            return f"cannot enforce the new pattern {code(pattern)} of {place}"
        case findings.KeywordTouched():
            return f"changes the {code(fact.keyword)} of {place}"
    assert_never(fact)
