import pytest

from adapter.config.fields import parse_rate
from adapter.model.values import Rate


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("5/30s", Rate(5, 30)),
        ("10/minute", Rate(10, 60)),
        ("100/30d", Rate(100, 30 * 86400)),
        ("1/999999d", Rate(1, 999999 * 86400)),
    ],
)
def test_a_rate_is_read_back_as_a_lock_writes_it(text, rate):
    assert parse_rate(text) == parse_rate(str(rate)) == rate
