"""A text's words, in any script, and the text with some of them masked."""

import unicodedata
from collections.abc import Container
from itertools import groupby

from icu4py.breakers import WordBreaker

MASK = "█"

_WITHIN_A_RUN = " -,，、"  # commas too, or the length of a list of names would show


def pieces_of(text: str) -> list[str]:
    """Words, spaces and marks, which join up to the text.

    ICU has dictionaries for the scripts that are written without spaces.
    """
    return list(WordBreaker(text, "en"))


def is_word(piece: str) -> bool:
    """Numbers and emoji count, since they can give a group away as well as a word."""
    return piece.isalnum() or any(
        sign.isalnum() or (sign != MASK and unicodedata.category(sign) == "So") for sign in piece
    )


def plain(word: str) -> str:
    """One spelling for all the ways to type a word."""
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


def words_of(text: str) -> list[str]:
    return [plain(piece) for piece in pieces_of(text) if is_word(piece)]


def masked(text: str, hidden: Container[str]) -> str:
    """`hidden` holds plain words. A run of them becomes one mask, which hides how many they are."""
    written: list[str] = []
    run_end = None  # the length of `written` after the last mask, while the next could join it
    for piece in pieces_of(text):
        if is_word(piece) and plain(piece) in hidden:
            if run_end is None:
                written.append(MASK)
                run_end = len(written)
            del written[run_end:]
        else:
            written.append(piece)
            if piece.strip(_WITHIN_A_RUN):
                run_end = None
    return "".join(written)


def marked(before: str, after: str) -> list[tuple[str, bool]]:
    """`before` in stretches, each with whether it is masked in `after`."""
    left = set(words_of(after))  # a word is masked wherever it stands

    def is_masked(piece: str) -> bool:
        return is_word(piece) and plain(piece) not in left

    return [("".join(run), is_gone) for is_gone, run in groupby(pieces_of(before), is_masked)]
