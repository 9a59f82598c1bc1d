"""Keep text that a spreadsheet would run as a formula out of the CSV files that we write."""

import re

_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # text that a spreadsheet would run
_NUMBER = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?%?")


def escaped(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it. Reading takes that off."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescaped(text: str) -> str:
    """The inverse of `escaped`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
