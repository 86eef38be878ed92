"""A few test texts, whose words black out as the limit tightens."""

from fairviz.data.encoding import texts_of
from fairviz.data.words import marked
from fairviz.pipeline.candidates import Candidate
from fairviz.report.board import Json
from fairviz.report.pictures import mixed_rows
from fairviz.store.figures import MASKED, TOPIC

_TEXTS, _MOST_CHARACTERS = 3, 600


def masked_texts(picks: list[Candidate]) -> Json | None:
    """None unless some scene masks words."""
    is_masked = any(text.treatment == MASKED for pick in picks for text in pick.fit.texts)
    return changed_texts(picks) if is_masked else None


def changed_texts(picks: list[Candidate]) -> Json | None:
    """None unless some scene changes them. A version is a list of stretches, each with its kind."""
    if not (changes := [text for pick in picks for text in pick.fit.test.changed_texts]):
        return None
    run, column = picks[0].run, max(changes, key=lambda text: text.words_left).column
    originals = texts_of(run.sample()[column])
    rows = mixed_rows(run.arrays("test")["groups"][: len(originals)], 2 * _TEXTS)
    rows = rows[:: max(1, len(rows) // _TEXTS)][:_TEXTS]
    versions: list[list[tuple[str, str]]] = []
    by_fit: dict[str, list[int] | None] = {}
    for key, pick in {pick.key: pick for pick in picks}.items():
        treatment = next((c.treatment for c in pick.fit.texts if c.column == column), None)
        if treatment is None:  # it releases embeddings
            by_fit[key] = None
            continue
        by_fit[key] = list(range(len(versions), len(versions) + len(rows)))
        for row, after in zip(rows, texts_of(pick.sample()[column].iloc[rows]), strict=True):
            is_topic = treatment == TOPIC
            versions.append([(after, "topic")] if is_topic else _start(originals[row], after))
    return {
        "kind": "texts",
        "title": f"Test texts of “{column}”, as much of them as is released",
        "otherwise": "This method releases the texts as numbers.",
        "versions": versions,
        "shown": [by_fit[pick.key] for pick in picks],
    }


def _start(before: str, after: str) -> list[tuple[str, str]]:
    stretches, room = [], _MOST_CHARACTERS
    for text, is_masked in marked(before, after):
        if room > 0:
            # What looks blacked out in a report must not lie readable under the bar.
            stretches.append(("x" * len(text[:room]), "masked") if is_masked else (text[:room], ""))
        room -= len(text)
    return stretches
