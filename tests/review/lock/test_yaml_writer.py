import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from adapter.config.document import read_document
from adapter.model.values import same_value
from adapter.review.lock.yaml_writer import emit

AWKWARD = [
    "on",
    "No",
    "null",
    "~",
    "1e3",
    "2024-01-01",
    "1:30",
    "<<",
    "a: b",
    "a #b",
    "- a",
    "30s",
    "1d\n",
    "=======",
    "$",
]
TEXTS = st.sampled_from(AWKWARD) | st.text() | st.text("a \n:#'\"\\,[]{}?\t") | st.just("long " * 300)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=12)


@settings(max_examples=100)
@given(st.dictionaries(TEXTS, VALUES, min_size=1, max_size=3))
def test_any_value_reads_back_as_yaml_1_1_and_1_2(value):
    text = emit(value)
    assert same_value(read_document("lock", text.encode()).data, value)
    assert same_value(yaml.load(text, yaml.CSafeLoader), value)
    assert not any(line.endswith(" ") for line in text.split("\n"))


def test_invisible_text_is_shown_and_other_scripts_are_not_escaped():
    assert emit({"a": "退款\u202e\U000e0041", "b": "退款"}) == 'a: "退款\\u202e\\U000e0041"\nb: 退款\n'


def test_prose_keeps_its_lines():
    assert emit({"description": "One.\n\nTwo."}) == "description: |-\n  One.\n\n  Two.\n"


def test_a_final_number_may_pass_the_width_as_it_does_in_released_locks():
    key = "k" * 113
    assert emit({key: [1, 5]}) == f"{key}: [1, 5]\n"
    assert emit({f"{key}k": [1, 5]}) == f"{key}k:\n  - 1\n  - 5\n"
