"""Recognises an emoji, in which a joiner, a selector or a tag is part of the picture (Unicode's UTS #51)."""

import re

# Extended_Pictographic, which `unicodedata` lacks. Whole blocks, so that it covers emoji newer than Python's tables.
_PICTURE = (
    r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u2199\u21a9\u21aa\u231a\u231b\u2328\u23cf\u23e9-\u23f3\u23f8-\u23fa"
    r"\u24c2\u25aa\u25ab\u25b6\u25c0\u25fb-\u25fe\u2600-\u27bf\u2934\u2935\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55"
    r"\u3030\u303d\u3297\u3299\U0001f004\U0001f170\U0001f171\U0001f17e\U0001f17f\U0001f202\U0001f21a\U0001f22f"
    r"\U0001f237\U0001f300-\U0001f6ff\U0001f7e0-\U0001f7f0\U0001f90c-\U0001f9ff\U0001fa70-\U0001faff]"
)
_PART = rf"{_PICTURE}[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]?"
# No emoji has more than four parts.
_JOINED = rf"{_PART}(?:\u200d{_PART}){{0,3}}"
_KEYCAP = r"[0-9#*]\ufe0f\u20e3"
# Tags spell invisible text, so only the three flags that fonts draw count.
_REGIONS = ("".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls"))
_FLAG = rf"\U0001f3f4(?:{'|'.join(_REGIONS)})\U000e007f"

EMOJI = re.compile(f"({_FLAG}|{_KEYCAP}|{_JOINED})")
