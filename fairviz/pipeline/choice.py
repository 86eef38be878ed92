"""The last step: a run's candidates, a limit, and the one that is picked. Every page shows one."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairviz.censors.registry import DROPPING, METHODS, REPAIR
from fairviz.data.reading.roles import check_has_outcomes, find_outcome
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.pipeline.approvals import Policy, check_rate
from fairviz.pipeline.candidates import Candidate, candidates, hides_nothing, pick
from fairviz.pipeline.effects import Effects
from fairviz.store.figures import LIMITS, Aim, DataSummary, Figures
from fairviz.store.record import Record
from fairviz.store.runs import DamagedRunError
from fairviz.store.spec import DEFAULT_THRESHOLD, RunSpec

ALL_METHODS = "all"
_NEXT_TO_NOTHING = 0.2  # of the way from the uncensored leak to chance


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

    run: Record
    spec: RunSpec
    data: DataSummary
    baseline: Figures
    planned: int | None  # the number of the fit that the run set out to make
    pool: list[Candidate]

    @classmethod
    def of(
        cls, run: Record, others: Sequence[Record] = (), n_fits: int | None = None
    ) -> "Question":
        """`n_fits` leaves out those that the run has made since."""
        data, pool = run.data(), candidates([run])[:n_fits]
        if not pool:
            raise DamagedRunError(f"“{run.name}” has no result.")
        for other in others:
            if other.data().fingerprint != data.fingerprint:
                raise InputError(f"“{other.name}” was not trained on the same rows.")
            pool += candidates([other])
        return cls(run, run.spec, data, run.baseline(), run.chosen_number(), pool)

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(each.fit.method for each in self.pool))

    @property
    def own(self) -> list[Candidate]:
        return [each for each in self.pool if each.run.id == self.run.id]

    @property
    def has_others(self) -> bool:
        return len(self.own) < len(self.pool)

    @property
    def usual_method(self) -> str:
        """A slider is the answer unless another is asked for."""
        is_alone = self.spec.has_slider and not (self.spec.least_change or self.has_others)
        return self.spec.method if is_alone else ALL_METHODS

    @property
    def usual(self) -> list[Candidate]:
        """Those of that method. Beside free text, it has a fit for each way to treat the text."""
        return self.among(self.usual_method, self.pool)

    def among(self, method: str, pool: list[Candidate]) -> list[Candidate]:
        """One that guts the table is picked only if its own method is asked for."""
        if method == ALL_METHODS:
            return [each for each in pool if each.key not in self.gutting]
        return [each for each in pool if each.fit.method == method]

    @cached_property
    def gutting(self) -> set[str]:
        """The keys of those that are clearly less useful than the run's repair at its strongest."""
        repairs = [each.fit.test for each in self.own if each.fit.method == REPAIR]
        if not (repairs and self.run.scores_every_row):
            return set()
        others = (
            each for each in self.pool if each.fit.method != REPAIR and not each.is_left_alone
        )
        return {each.key for each in others if all(map(each.fit.test.falls_short_of, repairs))}

    def choose(self, terms: Terms) -> "Choice":
        return Choice(self, terms)

    def strictest_met(self, terms: Terms) -> float | None:
        """Among the slider's limits. Every looser one is met too."""
        choice = self.choose(terms).at(1.0)
        if choice.terms not in self._strictest:  # every limit that is missed asks for it
            place = bisect_left(LIMITS, True, key=lambda at: choice.at(at).report.verdict == MET)
            self._strictest[choice.terms] = LIMITS[place] if place < len(LIMITS) else None
        return self._strictest[choice.terms]

    def strictest_useful(self, terms: Terms) -> float | None:
        """The first of the slider's limits that is met without losing the outcome."""
        choice = self.choose(terms).at(1.0)
        if choice.terms not in self._useful:
            looser = (limit for limit in LIMITS if limit >= (self.strictest_met(terms) or 1))
            useful = (limit for limit in looser if not choice.at(limit).loses_outcome)
            self._useful[choice.terms] = next(useful, None)
        return self._useful[choice.terms]

    @cached_property
    def _useful(self) -> dict[Terms, float | None]:
        return {}

    @cached_property
    def _strictest(self) -> dict[Terms, float | None]:
        return {}


@dataclass(frozen=True)
class Choice:
    question: Question
    terms: Terms
    file_audit: AuditReport | None = None  # of a new release, which the verdict then rests on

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
        if spec.seeks_strictest and not self.terms.threshold:
            return self.strictest_met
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
        """Each slider is where this limit puts it."""
        baseline = self.question.baseline
        return [each.at(self.threshold, self.choices, baseline) for each in self.question.pool]

    @cached_property
    def _by_hand(self) -> int | None:
        """Its place in the pool."""
        keys = (self.terms.point, f"{self.question.run.id}.{self.terms.point}")
        return next((n for n, each in enumerate(self.question.pool) if each.key in keys), None)

    @cached_property
    def _planned(self) -> int | None:
        """The place of what the run set out to make, if that is what is asked for."""
        question, spec = self.question, self.question.spec
        is_traced = spec.sweep and (not spec.has_slider or len(question.usual) > 1)
        is_open = spec.least_change or is_traced
        if (
            (is_open and len(question.among(ALL_METHODS, question.pool)) > 1)
            or question.has_others
            or self.method != question.usual_method
        ):
            return None
        numbers = [each.fit.number for each in question.pool]
        planned = (
            numbers.index(question.planned) if question.planned in numbers and not spec.sweep else 0
        )
        return planned if self._by_hand in (None, planned) else None

    @property
    def depends_on_pool(self) -> bool:
        return self._planned is None

    @property
    def choices(self) -> int:
        """How many the pick stood among, which widens its bounds."""
        if not self.depends_on_pool:
            return 1
        is_usual = self.method == self.question.usual_method and self._by_hand is None
        return len(self.question.usual if is_usual else self.question.pool)

    @cached_property
    def chosen(self) -> Candidate:
        if (place := self._planned if self._by_hand is None else self._by_hand) is not None:
            return self.pool[place]
        allowed = self.question.among(self.method, self.pool)
        limit = self.threshold or DEFAULT_THRESHOLD
        worthwhile = [e for e in allowed if not self.is_futile(e)]
        is_met = any(each.lowest_met(self.choices) <= limit for each in worthwhile)
        return pick(worthwhile if is_met else allowed, limit, self.aim, self.choices)

    def is_futile(self, candidate: Candidate) -> bool:
        """Whether doing nothing beats it."""
        if candidate.is_left_alone or (self.data.carried and not candidate.run.holds_release):
            return False  # its baseline then lacks the carried columns, which its audit has
        is_needed = candidate.step is not None and candidate.slider.starts_untouched
        return not is_needed and hides_nothing(candidate.figures, self.question.baseline)

    @property
    def hides_next_to_nothing(self) -> bool:
        """Of a change to the data that the limit does not call for."""
        chosen, (before, after) = self.chosen, (self.before.audit, self.after.audit)
        if chosen.is_left_alone or (chosen.step is not None and chosen.slider.starts_untouched):
            return False
        if self.data.carried and not chosen.run.holds_release:
            return False
        return before.leakage - after.leakage < _NEXT_TO_NOTHING * (before.leakage - 0.5)

    @property
    def strictest_met(self) -> float | None:
        return self.question.strictest_met(self.terms)

    @property
    def before(self) -> Figures:
        return self.question.baseline

    @property
    def after(self) -> Figures:
        return self.chosen.figures

    @property
    def loses_outcome(self) -> bool:
        before, after = self.before.task, self.after.task
        return bool(before and after and after.lost_since(before))

    @cached_property
    def report(self) -> AuditReport:
        return (self.file_audit or self.chosen.figures.audit).at(self.threshold, self.choices)

    @cached_property
    def effects(self) -> Effects | None:
        """If the table itself is returned."""
        return Effects(self.chosen, self.data) if self.after.changes else None

    @property
    def dropping(self) -> Figures | None:
        """Of the dropping that the run made for this limit, if it was passed over as too costly."""
        spec, passed_over = self.question.spec, self.question.gutting - {self.chosen.key}
        droppings = [each for each in self.pool if each.fit.method == DROPPING]
        if not (droppings and spec.least_change and self.threshold == spec.threshold):
            return None
        figures = droppings[-1].figures
        judged = replace(figures, audit=figures.audit.at(self.threshold))
        return judged if droppings[-1].key in passed_over else None

    @cached_property
    def policy(self) -> Policy | None:
        """None until somebody says which outcome is favourable."""
        run, terms = self.question.run, self.terms
        return Policy.of(run, self.chosen, terms.outcome, terms.rate or self.question.spec.rate)

    def approving(self, favourable: str | None, rate: float | None) -> "Choice":
        """With the user's word, given after the run, on who is approved."""
        data, terms = self.data, replace(self.terms, rate=rate)
        if favourable is not None:
            check_has_outcomes(data.kind, has_target=bool(data.target))
            task, names = self.question.baseline.task, data.outcome_names
            is_amount = task is not None and task.r2 is not None
            found = find_outcome(favourable, data.target or "", names, is_amount=is_amount)
            terms = replace(terms, outcome=names.index(found))
        check_rate(rate, favourable or data.favourable)
        return replace(self, terms=terms)

    @property
    def explanation(self) -> str:
        """How the pick came about."""
        title = self.chosen.title
        if self.is_futile(self.chosen):
            return f"Nothing is picked, since none does better than no change. Shown: {title}."
        if self._planned is not None:
            return f"{title}."
        how = "by hand" if self._by_hand is not None else "as the one that comes nearest"
        if self._by_hand is None and self.report.leakage <= (self.threshold or DEFAULT_THRESHOLD):
            verb = "meets" if self.report.verdict == MET else "seems to meet"
            how = f"as the most useful that {verb} the limit"
        if self._by_hand is None and self.method not in (ALL_METHODS, self.question.usual_method):
            how += f", with the choice narrowed to {METHODS[self.method].title}"
        widened = f" The intervals are widened for the choice among {self.choices}."
        return f"Picked {how}: {title}.{widened if self.choices > 1 else ''}"


def choose(run: Record, threshold: float | None = None) -> Choice:
    """Among the run's own results."""
    return Question.of(run).choose(Terms(threshold))
