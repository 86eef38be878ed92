"""Formatting, and keeping users' text from being read as markup."""

import re

from fairviz.errors import FairvizError

_BOXES = {
    "dates": "Dates",
    "decimal": "Decimal mark",
    "groups": "The groups",
    "kind": "What each column is for",
    "not-missing": "Labels that only look missing",
    "protected": "Columns to hide",
    "sheet": "Which sheet?",
    "shrink": "Shrink larger images",
    "shuffle": "Shuffle the rows",
    "text-model": "Sentence model",
}
_JOINER = "\u2060"  # invisible


def literal(text: object) -> str:
    """For anything that Streamlit renders as Markdown."""
    # Streamlit swaps :emoji:, arrows and dashes even when they are escaped.
    broken = re.sub(
        r":(?=[\w/+-]+:)|[<>~-](?=[=>-])", rf"\g<0>{_JOINER}", " ".join(str(text).split())
    )
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", broken)


def for_page(message: object) -> str:
    """A message that the command line shows too, pointing to the page's boxes and not to flags."""
    flags = rf"\(--({'|'.join(_BOXES)})\)"
    message = message.message if isinstance(message, FairvizError) else str(message)
    message = message.replace("(--shuffle or --keep-order)", "(on the Train page)")
    return re.sub(flags, lambda flag: f"(under “{_BOXES[flag[1]]}”)", message)


def with_list(markdown: str, lines: list[str]) -> str:
    """Markdown, followed by plain lines as bullets."""
    return "\n".join([markdown, "", *(f"- {literal(line)}" for line in lines)]).strip()


def percent(value: float | None, decimals: int = 1) -> str:
    return "n/a" if value is None or value != value else f"{value * 100:.{decimals}f}%"


def points(value: float) -> str:
    return f"{value * 100:.1f} points"
