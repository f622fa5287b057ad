import pytest

from adapter.server.web.visible import has_hidden, visible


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
