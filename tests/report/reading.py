"""A report as its reader first sees it."""

import html
import re


def first_page(report):
    """The text that is not folded away."""
    shown = re.sub(r"(?s)<(script|style|title)\b.*?</\1>", "", report).partition("<details")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", shown)).split())
