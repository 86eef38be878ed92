"""The large figures that a decision leads with, each before and after."""

from dataclasses import dataclass

from fairviz.evaluation.wording import coin, in_100, range_in_100
from fairviz.pipeline.choice import Choice
from fairviz.report.account import Account


@dataclass(frozen=True)
class Headline:
    label: str
    before: str
    after: str
    unit: str
    note: str


def headlines(choice: Choice) -> list[Headline]:
    account, report = choice.account, choice.report
    found = [
        Headline(
            f"How often {choice.data.attribute} is guessed",
            *_in_100(account.before.audit.leakage, report.leakage),
            "in 100",
            f"A {coin(report)}. The true figure could be {range_in_100(report)}.",
        )
    ]
    if account.has_outcome:
        found.append(_outcome(account))
    if policy := choice.policy:
        before, after = policy.before.ratio, policy.after.ratio
        note = f"The impact ratio. 1 is equal. It could be {after.lower:.2f} to {after.upper:.2f}."
        figures = f"{before.value:.2f}", f"{after.value:.2f}"
        found.append(Headline("Lowest approval rate over highest", *figures, "", note))
    elif account.after.kept is not None:
        found.append(_kept(account))
    return [*found, _words(account)] if account.after.texts else found


def _outcome(account: Account) -> Headline:
    before, after, target = account.before.task, account.after.task, account.data.target
    assert before and after
    if before.r2 is not None and after.r2 is not None:
        note = "Of its variation (R²). Always giving the average gets 0."
        figures = _in_100(before.r2, after.r2)
        return Headline(f"How much of {target} is explained", *figures, "in 100", note)
    note = f"The commonest answer gets {in_100(after.majority)}."
    if before.auc and after.auc:
        note += f" Ranking (AUC): {before.auc:.3f} → {after.auc:.3f}."
    figures = _in_100(before.accuracy, after.accuracy)
    return Headline(f"How often {target} is predicted right", *figures, "in 100", note)


def _kept(account: Account) -> Headline:
    if changes := account.after.changes:
        figures = _in_100(1, changes.cells_left)
        note = "The rest are changed or dropped." if changes.cells_left < 1 else "All of them."
        if account.text_note and not account.after.texts:  # as format 2 gave and counted it
            note = account.text_note
        return Headline("How many cells are kept", *figures, "in 100", note)
    figures = _in_100(1, account.after.kept or 0)
    return Headline("How much detail is kept", *figures, "in 100", "An average row keeps 0.")


def _words(account: Account) -> Headline:
    """Of the column that loses most."""
    text = min(account.after.texts, key=lambda each: each.words_left)
    label = f"How many words of “{text.column}” are kept"
    note = account.text_note or "The free text is left as it is."
    return Headline(label, *_in_100(1, text.words_left), "in 100", note)


def _in_100(before: float, after: float) -> tuple[str, str]:
    return in_100(before), in_100(after)
