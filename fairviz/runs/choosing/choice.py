"""A fixed set of candidates, a limit, and the one picked. Every page and report shows one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairviz.censors.registry import METHODS
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.runs.choosing.account import Account
from fairviz.runs.choosing.approvals import Policy
from fairviz.runs.choosing.candidates import Candidate, candidates, hides_nothing, pick
from fairviz.runs.results import LEFT_ALONE, DataSummary, Figures
from fairviz.runs.spec import DEFAULT_THRESHOLD, Aim, RunSpec
from fairviz.runs.store import DamagedRunError, Run

ALL_METHODS = "all"


@dataclass(frozen=True)
class Terms:
    """What was asked for. None leaves it to the run."""

    threshold: float | None = None
    method: str | None = None  # to pick among, or `ALL_METHODS`
    aim: Aim | None = None
    point: str | None = None  # picked by hand: a candidate's key, or its number in the run
    outcome: int | None = None  # the favourable one
    rate: float | None = None  # the share of people approved


@dataclass(frozen=True)
class Question:
    """The candidates, and what they are compared with. Nothing else in the store matters."""

    run: Run
    spec: RunSpec
    data: DataSummary
    baseline: Figures
    kept: int | None  # the number of the run's own result
    pool: list[Candidate]

    @classmethod
    def of(cls, run: Run, others: Sequence[Run] = (), n_points: int | None = None) -> "Question":
        """`n_points` leaves out those that the run has made since."""
        data, pool = run.data(), candidates([run])[:n_points]
        if not pool:
            raise DamagedRunError(f"“{run.name}” has no result: it is {run.state.status}.")
        for other in others:
            if other.data().fingerprint != data.fingerprint:
                raise InputError(f"“{other.name}” was not trained on the same rows.")
            pool += [each for each in candidates([other]) if each.point.validation]
        return cls(run, run.spec, data, run.baseline(), run.state.chosen, pool)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(each.point.method for each in self.pool))

    @property
    def own(self) -> list[Candidate]:
        return [each for each in self.pool if each.run.id == self.run.id]

    @property
    def has_others(self) -> bool:
        return len(self.own) < len(self.pool)

    @property
    def usual_method(self) -> str:
        """A slider is the answer unless another is asked for."""
        is_alone = self.spec.has_slider and not self.has_others
        return self.spec.method if is_alone else ALL_METHODS

    def choose(self, terms: Terms) -> "Choice":
        return Choice(self, terms)


@dataclass(frozen=True)
class Choice:
    question: Question
    terms: Terms
    file_audit: AuditReport | None = None  # of a written file, which the verdict then rests on

    def at(self, threshold: float) -> "Choice":
        return Choice(self.question, replace(self.terms, threshold=threshold, point=None))

    def among(self, method: str) -> "Choice":
        return Choice(self.question, replace(self.terms, method=method, point=None))

    @property
    def data(self) -> DataSummary:
        return self.question.data

    @property
    def threshold(self) -> float | None:
        spec = self.question.spec
        return self.terms.threshold or spec.threshold or (DEFAULT_THRESHOLD if spec.sweep else None)

    @property
    def method(self) -> str:
        is_known = self.terms.method in (ALL_METHODS, *self.question.methods)
        return self.terms.method if self.terms.method and is_known else self.question.usual_method

    @property
    def aim(self) -> Aim:
        return (self.terms.aim or self.question.spec.aim) if self.data.target else "detail"

    @cached_property
    def pool(self) -> list[Candidate]:
        limit, baseline = self.threshold or DEFAULT_THRESHOLD, self.question.baseline
        return [each.at(limit, baseline) for each in self.question.pool]

    @cached_property
    def _by_hand(self) -> Candidate | None:
        keys = (self.terms.point, f"{self.question.run.id}.{self.terms.point}")
        return next((each for each in self.pool if each.key in keys), None)

    @cached_property
    def _planned(self) -> Candidate | None:
        """What the run set out to make, if that is what is asked for."""
        question = self.question
        if question.has_others or self.method != question.usual_method:
            return None
        if question.spec.has_slider:
            planned = self.pool[0]
        elif not question.spec.sweep and self.threshold == question.spec.threshold:
            own = (each for each in self.pool if each.point.number == question.kept)
            planned = next(own, self.pool[0])
        else:
            return None
        return planned if self._by_hand is None or self._by_hand is planned else None

    @property
    def depends_on_pool(self) -> bool:
        return self._planned is None

    @property
    def choices(self) -> int:
        """How many the pick stood among, which widens its bounds."""
        return len(self.pool) if self.depends_on_pool else 1

    @cached_property
    def chosen(self) -> Candidate:
        if fixed := self._by_hand or self._planned:
            return fixed
        allowed = [each for each in self.pool if self.method in (ALL_METHODS, each.point.method)]
        worthwhile = [each for each in allowed if not self.is_futile(each)]
        limit = self.threshold or DEFAULT_THRESHOLD
        return pick(worthwhile or allowed, limit, self.aim, self.choices)

    def is_futile(self, candidate: Candidate) -> bool:
        """Whether doing nothing beats it."""
        if candidate.point.label == LEFT_ALONE or self.data.carried:
            return False  # carried columns are in its audit, but not in the baseline
        return hides_nothing(candidate.point.test, self.question.baseline)

    @cached_property
    def report(self) -> AuditReport:
        return (self.file_audit or self.chosen.point.test.audit).at(self.threshold, self.choices)

    @cached_property
    def account(self) -> Account:
        figures = self.question.baseline, self.chosen.point.test
        return Account(self.report, self.data, *figures, self.is_futile(self.chosen))

    @cached_property
    def policy(self) -> Policy | None:
        """None where there is nobody to approve."""
        if not self.data.target or self.data.kind == "images":
            return None
        return Policy.of(self.question.run, self.chosen, self.terms.outcome, self.terms.rate)

    @property
    def explanation(self) -> str:
        """How the pick came about."""
        title = self.chosen.title
        if self.is_futile(self.chosen):
            return f"Nothing is picked, since leaving the data alone does as well. Shown: {title}."
        if self._planned:
            return f"{title}. It was settled without the test rows, which give the figures."
        how = "by hand" if self._by_hand else "on validation rows"
        if not self._by_hand and self.method != ALL_METHODS:
            how += f", with the choice narrowed to {METHODS[self.method].title}"
        widened = f", with intervals widened for the choice among {self.choices}"
        widened = widened if self.choices > 1 else ""
        return f"Picked {how}: {title}. The figures are from test rows{widened}."


def choose(run: Run, threshold: float | None = None) -> Choice:
    """Among the run's own results."""
    return Question.of(run).choose(Terms(threshold))
