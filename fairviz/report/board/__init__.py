"""The slider and all that follows it, which the Threshold page and the report share.

Python works out every position's figures and words. `board.js` only draws them.
"""

from importlib.resources import files
from typing import Any

Json = dict[str, Any]

MARKUP, STYLE, SCRIPT = (
    files(__name__).joinpath(f"board.{ending}").read_text(encoding="utf-8")
    for ending in ("html", "css", "js")
)
