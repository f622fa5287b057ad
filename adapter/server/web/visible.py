"""Makes a caller's text safe to judge by eye: nothing in it is markup, and nothing in it is hidden."""

import re
import unicodedata

from markupsafe import Markup, escape

_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"})
# Letters, marks and symbols by category, which draw nothing: fillers, joiners, variation selectors, blank Braille.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_LAYOUT = frozenset("\n\t")


def visible(value: object) -> Markup:
    """Escaped HTML, with each character that is invisible or reorders text shown as its code point."""
    text = str(value).replace("\r\n", "\n")
    marks = {ord(character): f"<mark>U+{ord(character):04X}</mark>" for character in set(text) if _hides(character)}
    return Markup(str(escape(text)).translate(marks))


def has_hidden(text: str) -> bool:
    return any(map(_hides, set(text.replace("\r\n", "\n"))))


def _hides(character: str) -> bool:
    hidden = unicodedata.category(character) in _HIDDEN_CATEGORIES or _BLANK.match(character)
    return bool(hidden) and character not in _LAYOUT
