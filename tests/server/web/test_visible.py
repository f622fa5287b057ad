import pytest

from adapter.server.web.visible import has_hidden, shortened, visible


@pytest.mark.parametrize(
    "code", [0x0, 0xD, 0x1B, 0xAD, 0x200B, 0x2028, 0x202E, 0x2066, 0x3164, 0xFE0F, 0xD800, 0xE0041]
)
def test_character_that_hides_is_shown_as_its_code(code):
    assert visible(f"a{chr(code)}b") == f"a<mark>U+{code:04X}</mark>b"
    assert has_hidden(chr(code))


@pytest.mark.parametrize("text", ["退款　已核对", "שלום", "é e\u0301", "🙂", "a\tb\nc"])
def test_ordinary_text_is_left_alone(text):
    assert (visible(text), has_hidden(text)) == (text, False)


def test_markup_is_escaped():
    assert visible('<mark>"&') == "&lt;mark&gt;&#34;&amp;"


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


FAMILY = "👨\u200d👩\u200d👧\u200d👦"
SCOTLAND = f"🏴{tags('gbsct')}\U000e007f"
EMOJI = {
    "family": FAMILY,
    "heart": "❤\ufe0f",
    "warning": "⚠\ufe0f",
    "text style": "☺\ufe0e",
    "skin tone": "👍🏽",
    "profession": "👩🏿\u200d⚕\ufe0f",
    "kiss": "👩🏻\u200d❤\ufe0f\u200d💋\u200d👨🏼",
    "rainbow flag": "🏳\ufe0f\u200d🌈",
    "country": "🇯🇵",
    "subdivision": SCOTLAND,
    "keycaps": "1\ufe0f\u20e3#\ufe0f\u20e3",
    "blood type": "🅰\ufe0f",
    "newer than Unicode 14": "\U0001fa77\U0001fae9",
}


@pytest.mark.parametrize("emoji", EMOJI.values(), ids=EMOJI)
def test_emoji_is_left_alone_even_beside_a_hidden_character(emoji):
    assert not has_hidden(f"a{emoji}{emoji} b")
    assert visible(f"{emoji}\u202e{emoji}") == f"{emoji}<mark>U+202E</mark>{emoji}"


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        (f"🙂{tags('pay me')}", 6),
        (f"🏴{tags('payme')}\U000e007f", 6),
        (f"{SCOTLAND}{tags('pay')}", 3),
        (f"🏴{tags('gbsct')}", 5),
        ("❤\ufe0f\ufe0f\ufe0f", 2),
        ("🙂\ufe01\U000e0101\U000e0142", 3),
        ("1\ufe0f00", 1),
        ("1\u200d0", 1),
        ("🙂\u200d", 1),
        ("a\u200d🙂", 1),
        ("👨\u200d\u200d👩", 2),
        (f"{FAMILY}\u200d👦", 1),
    ],
)
def test_what_rides_on_an_emoji_is_shown(text, marks):
    assert (visible(text).count("<mark>"), has_hidden(text)) == (marks, True)


@pytest.mark.parametrize("emoji", [FAMILY, SCOTLAND])
def test_shortened_text_never_ends_inside_an_emoji(emoji):
    assert {shortened(f"ab{emoji}cd", length) for length in range(2, 2 + len(emoji))} == {"ab…"}
    assert shortened(f"ab{emoji}", 2 + len(emoji)) == f"ab{emoji}"
