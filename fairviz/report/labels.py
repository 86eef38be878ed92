"""Labels that tell runs and their results apart."""

from collections import Counter
from collections.abc import Sequence

from fairviz.censors.settings import LITERAL_RULE
from fairviz.pipeline.candidates import Candidate
from fairviz.store.spec import RunSpec


def variant_labels(specs: Sequence[RunSpec]) -> list[str]:
    """Equal for runs that differ at most in their seed and audit."""
    return _told_apart([spec.method_title for spec in specs], [_details(spec) for spec in specs])


def distinct_titles(candidates: Sequence[Candidate]) -> list[str]:
    specs = [each.run.spec for each in candidates]
    details = [[*_details(spec), f"seed {spec.seed}"] for spec in specs]
    return numbered(_told_apart([each.title for each in candidates], details))


def numbered(labels: Sequence[str]) -> list[str]:
    """
    >>> numbered(["ALFR", "LEACE", "ALFR"])
    ['ALFR', 'LEACE', 'ALFR, run 2']
    """
    counts: Counter[str] = Counter()
    distinct = []
    for label in labels:
        counts[label] += 1
        distinct.append(label if counts[label] == 1 else f"{label}, run {counts[label]}")
    return distinct


def _details(spec: RunSpec) -> list[str]:
    is_literal = LITERAL_RULE.items() <= spec.settings.items()
    settings = {k: v for k, v in spec.settings.items() if not (is_literal and k in LITERAL_RULE)}
    details = ["literal"] if is_literal else []
    details += [
        f"{name.removeprefix('n_').replace('_', ' ')} {value}"
        for name, value in sorted(settings.items())
    ]
    details += ["trade-off"] if spec.sweep else []
    details += [f"limit {spec.threshold * 100:.4g}"] if spec.threshold else []
    details += ["codes"] if spec.form.as_codes else []
    return details + (["for the task"] if spec.use_target else [])


def _told_apart(titles: list[str], details: list[list[str]]) -> list[str]:
    """Those that share a title also get the details that they do not all share."""
    labels = []
    for title, own in zip(titles, details, strict=True):
        namesakes = [each for other, each in zip(titles, details, strict=True) if other == title]
        telling = [detail for detail in own if not all(detail in each for each in namesakes)]
        labels.append(f"{title} ({', '.join(telling)})" if telling else title)
    return labels
