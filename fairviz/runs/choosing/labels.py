"""Labels that tell runs and their results apart."""

from collections import Counter
from collections.abc import Sequence

from fairviz.censors.settings import LITERAL_RULE
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.spec import RunSpec


def variant_label(spec: RunSpec) -> str:
    """Equal for runs that differ at most in their seed and audit."""
    method = spec.method_title + (" for the task" if spec.use_target else "")
    return _with_details(method, _details(spec))


def distinct_titles(candidates: Sequence[Candidate]) -> list[str]:
    """Those that share a title also get whatever sets their runs apart."""
    titles = []
    for candidate in candidates:
        namesakes = [each for each in candidates if each.title == candidate.title]
        facts = [_facts(each.run.spec) for each in namesakes]
        telling = [f for f in _facts(candidate.run.spec) if not all(f in own for own in facts)]
        titles.append(_with_details(candidate.title, telling))
    return numbered(titles)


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
    return details + (["codes"] if spec.form.as_codes else [])


def _facts(spec: RunSpec) -> list[str]:
    return [*_details(spec), *(["for the task"] if spec.use_target else []), f"seed {spec.seed}"]


def _with_details(title: str, details: list[str]) -> str:
    return f"{title} ({', '.join(details)})" if details else title
