"""How a run ended, in a few words for lists."""

from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.pipeline.choice import choose
from fairviz.report.account import LITTLE_LEFT
from fairviz.store.runs import DAMAGED, DONE, LIVE, DamagedRunError, Run


def outcome(run: Run) -> str:
    status = run.state.status
    if status in LIVE and run.cancel_requested:
        return "Cancelling"
    if status != DONE:
        return status.capitalize()
    try:
        if run.spec.sweep:
            return f"Trade-off of {len(run.fit_numbers())} censors"
        account = choose(run).account
    except DamagedRunError:
        return DAMAGED.capitalize()
    report, before = account.report, account.before.audit.leakage
    parts = [f"Guessed right {report.leakage:.0%}, from {before:.0%}"]
    if changes := account.after.changes:
        parts.append(f"{changes.cells_left:.0%} of cells kept")
        parts += [text.summary for text in account.after.changed_texts]
    elif account.after.texts:
        parts += [f"text {text.description}" for text in account.after.texts]
    elif account.after.kept is not None:
        parts.append(f"{max(0.0, account.after.kept):.0%} kept")
    if report.verdict:
        parts.append(f"limit {VERDICT_WORDS[report.verdict]}")
    if account.losses:
        parts.append(LITTLE_LEFT)
    return ", ".join(parts)
