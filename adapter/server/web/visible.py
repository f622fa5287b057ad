"""Makes a caller's text safe to judge by eye: nothing in it is markup, and nothing in it is hidden."""

import re
import unicodedata

from markupsafe import Markup, escape

from adapter.server.web.emoji import EMOJI

_HIDDEN_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"})
# Letters, marks and symbols by category, which draw nothing: fillers, joiners, variation selectors, blank Braille.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_LAYOUT = frozenset("\n\t")


def visible(value: object) -> Markup:
    """Escaped HTML, with each character that is invisible or reorders text shown as its code point."""
    return Markup(_with_codes(str(escape(str(value))), "<mark>U+{:04X}</mark>"))


def spelt_out(text: str) -> str:
    """As `visible`, but plain text, for where there can be no markup."""
    return _with_codes(text, "[U+{:04X}]")


def has_hidden(text: str) -> bool:
    return spelt_out(text) != text.replace("\r\n", "\n")


def shortened(text: str, length: int) -> str:
    """Never cut inside an emoji, whose remains would count as hidden characters."""
    if len(text) <= length:
        return text
    across = next((emoji for emoji in EMOJI.finditer(text) if emoji.end() > length), None)
    return text[: min(length, across.start()) if across else length] + "…"


def _with_codes(text: str, form: str) -> str:
    text = text.replace("\r\n", "\n")
    if not (codes := {ord(character): form.format(ord(character)) for character in set(text) if _hides(character)}):
        return text
    # Every second piece is an emoji.
    return "".join(piece if at % 2 else piece.translate(codes) for at, piece in enumerate(EMOJI.split(text)))


def _hides(character: str) -> bool:
    hidden = unicodedata.category(character) in _HIDDEN_CATEGORIES or _BLANK.match(character)
    return bool(hidden) and character not in _LAYOUT
