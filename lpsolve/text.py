"""Numbers and labels as a person reads them."""

from typing import Any


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def bound(value: float) -> str:
    """Two digits, rounded up so that it is still a bound."""
    text = f"{value:.1e}"
    return "0" if value == 0 else text if float(text) >= value else f"{float(text) + 10.0 ** (int(text[4:]) - 1):.1e}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortest(number: float) -> str:
    """Every digit that matters, so that a discount just below 1 does not read as 1."""
    return repr(number).removesuffix(".0")
