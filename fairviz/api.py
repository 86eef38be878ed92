"""`hide`, which does the whole job in one call, and the `Result` that it gives."""

import html
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from fairviz.censors.registry import for_sweep, recommended
from fairviz.data.dataset import IN_MEMORY, DataSpec
from fairviz.data.prepared import Prepared, prepare
from fairviz.data.reading.containers import Arguments, Container, container_of
from fairviz.data.writing.files import ALBUMS, FORMATS, check_destination
from fairviz.decisions.rates import check_min_ratio
from fairviz.errors import InputError, in_python
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET, check_threshold
from fairviz.files import write_bytes
from fairviz.model.keys import key_file, key_in, own_key
from fairviz.model.release import Release
from fairviz.pipeline.choice import Choice, choose
from fairviz.pipeline.download import Export
from fairviz.pipeline.effects import Effects
from fairviz.pipeline.fit import fit
from fairviz.pipeline.measure import Effort, Evidence, measure
from fairviz.pipeline.recording import Measured, add_baseline, add_fit, begin
from fairviz.pipeline.release import draw, redraw
from fairviz.pipeline.task_model import check_task_model
from fairviz.progress import span, warn, watch
from fairviz.progress_bar import ProgressBar
from fairviz.report import charts
from fairviz.report.account import Account
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import figures_by_limit, loosest_with_ratio
from fairviz.report.trade_off import Places
from fairviz.store.model_file import save
from fairviz.store.record import MemoryRecord
from fairviz.store.spec import DEFAULT_THRESHOLD, Form, RunSpec


def hide(
    frame: Any,
    protected: Any,
    *,
    target: Any = None,
    favourable: Any = None,
    keep: Any = None,
    threshold: float | None = None,
    min_ratio: float | None = None,
    method: str | None = None,
    kinds: Mapping[Any, str] | None = None,
    id: Any = None,
    key: str | bytes | None = None,
    shuffle: bool | None = None,
    task_model: Any = None,
    random_state: int | None = 0,
    progress: bool = True,
) -> "Result":
    """Hide the protected columns of a table, with the least change that meets the threshold.

    Parameters
    ----------
    frame : data frame, array or list of texts
        A frame can hold numbers, labels, dates, free text and missing cells. An array's rows
        are taken for embeddings.
    protected : column name, or list of them
        What to hide. A number or a date with many values is cut at its median. Beside an array or
        texts it is each row's group, and `target` and `id` are each row's value too. A group of
        under 40 rows is censored, but not judged.
    target : column name, optional
        The outcome to stay useful for. It is in the result only if you also `keep` it.
    favourable : optional
        The value of `target` that people want, or "high" or "low" for an amount. Approval rates
        are given only with it.
    keep : column name, or list of them, optional
        Columns to copy as they are. The verdict covers them. Identifiers are left out unless kept.
    threshold : float, optional
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1. It is 0.6 unless you
        give it or `min_ratio`.
    min_ratio : float, optional
        The lowest impact ratio allowed, such as 0.8. It needs `favourable`. You get the loosest
        limit that is met and proves it, no looser than any `threshold`. If the rows are too few
        for a proof, you get the nearest and a warning, and if no limit reaches it, an error.
    method : str, optional
        A method's key, such as "drop-proxies". By default the table is changed as little as it
        can be, and columns are dropped only where that is about as useful as a repair.
    kinds : dict, optional
        How to read some columns, by name, such as ``{"zip": "category"}``.
    id : column name, optional
        Names each row's person, who then gets the same random draws in every table. By
        default it is a kept column that names each person, or one that joins a person's rows.
    key : str or bytes, optional
        The secret that the draws follow from. By default it is the one that fairviz keeps for you
        on this computer, so the same call gives the same table.
    shuffle : bool, optional
        True gives the rows in a random order, under a new index. By default the order and the
        index stay, and an error says if they alone break the threshold.
    task_model : scikit-learn estimator, optional
        It is cloned, and measures the cost in place of boosted trees. It is given the censored
        frame or, if it cannot take that, the frame as numbers.
    random_state : int or None, default=0
        Fixes the split and the training, but not the draws.
    progress : bool, default=True
        Show a progress bar in a terminal or a notebook.

    Returns
    -------
    Result

    Examples
    --------
    >>> import fairviz, numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> people = pd.DataFrame({"sex": rng.choice(["female", "male"], 1000)})
    >>> people["height"] = rng.normal(np.where(people["sex"] == "male", 178, 165), 7).round()
    >>> result = fairviz.hide(people, "sex", threshold=0.75)
    >>> result.verdict, list(result.data)
    ('met', ['height'])
    """
    secret = None if key is None else key_in(key)
    _check_ratio(min_ratio, has_favourable=favourable is not None)
    container = container_of(frame)
    dataset = container.dataset(
        frame, Arguments(protected, target, favourable, keep, id, kinds or {}, shuffle)
    )
    seed = random_state if isinstance(random_state, int) else _drawn(random_state)
    spec = RunSpec.choosing(
        DataSpec(IN_MEMORY, split_seed=seed),
        method or recommended(dataset.shape),
        threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
        seed=seed,
        use_target=target is not None,
        form=Form(is_shuffled=shuffle),
    )
    spec.check()
    with _watching(shows_bar=progress):
        data = prepare(spec.data, dataset)
    check_task_model(task_model, data)
    secret = secret or own_key(data.fingerprint)
    index = frame.index if isinstance(frame, pd.DataFrame) else None
    result = _run(spec, data, _Call(secret, task_model, progress, container, index))
    if min_ratio is not None:
        result = result.at(threshold, min_ratio=min_ratio)
    if result.verdict != MET:
        warn(result.summary())
    else:
        account = Account.of(result._choice)
        for loss in filter(None, [*account.losses, account.spoiled_search]):
            warn(loss, UserWarning)
    return result


@dataclass(frozen=True)
class _Call:
    """What `hide` was given, besides the rows and a run's settings."""

    key: bytes
    task_model: Any
    shows_bar: bool
    container: Container
    index: pd.Index | None


def _run(spec: RunSpec, data: Prepared, call: _Call) -> "Result":
    record, releases = MemoryRecord(spec, call.key), {}
    effort = Effort(spec.seed, task_model=call.task_model)
    evidence: list[Evidence] = []
    with _watching(shows_bar=call.shows_bar):
        spec = replace(spec, form=begin(record, data))
        add_baseline(record, data, spec.form, call.task_model)
        for trained in fit(spec, data, evidence):  # a further one only while the limit is missed
            with span(*trained.share, "Attacking the result"):
                release = draw(trained.model, data, call.key, spec.form)
                redrawn = redraw(trained.model, data, call.key)
                evidence.append(measure(release, data, effort, redrawn))
            number = add_fit(record, Measured.of(trained, release, evidence[-1], data), data)
            releases[number] = release
    return Result(choose(record), data, releases, call)


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A censored table with its verdict. `hide` makes one.

    Its pickle holds the original rows and the key, so hand over `data` or the model file instead.

    Attributes
    ----------
    data : data frame, array or list of texts
        The censored rows, as they came: a table has the same index and no protected column.
    verdict : {"met", "not met", "inconclusive"}
        On `data`, with every one of its rows and columns.
    audit : AuditReport
        The evidence for that verdict.
    threshold : float
        The limit that the verdict is on.
    key : str or bytes
        The secret behind the draws, for a loaded model on another computer.
    notes : list of str
        What was assumed or left out in reading the table.
    rules : list of str
        Those that a repair found in the rows and keeps, such as "pay = rate × hours".
    coarsened : dict
        What was done to any whole column, by its name.
    dropped : list of str
        The columns that were removed because they gave too much away.
    texts : dict
        How each column of free text is given: "as it is", "masked" or "topic".

    Examples
    --------
    >>> import fairviz, numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> people = pd.DataFrame({"sex": rng.choice(["f", "m"], 600), "age": rng.poisson(40, 600)})
    >>> result = fairviz.hide(people, "sex", threshold=0.7)
    >>> result.verdict, result.data.equals(people[["age"]])
    ('met', True)
    """

    _choice: Choice
    _rows: Prepared
    _releases: dict[int, Release]  # of the fits, by number
    _call: _Call | None = None
    _min_ratio: float | None = None  # that picked its limit
    _finding: str = ""  # whether that ratio is proven

    @cached_property
    def data(self) -> Any:
        release = self._export.release(self._rows, self._own)
        table = release.table(release.row_order)
        assert self._call
        if release.shuffle is None and self._call.index is not None:
            table = table.set_axis(self._call.index)
        return self._call.container.holding(table)

    @property
    def verdict(self) -> str | None:
        return self.audit.verdict

    @property
    def audit(self) -> AuditReport:
        return self._choice.report

    @property
    def threshold(self) -> float | None:
        return self._choice.threshold

    @property
    def key(self) -> str | bytes:
        content = key_file(self._choice.chosen.run.key())
        return content.decode() if content.isascii() else content

    @property
    def notes(self) -> list[str]:
        return list(map(in_python, self._choice.data.notes))

    @property
    def rules(self) -> list[str]:
        return list(Account.of(self._choice).rules)

    @property
    def coarsened(self) -> dict[str, str]:
        changes = self._choice.chosen.figures.changes
        return dict(changes.coarsened) if changes else {}

    @property
    def dropped(self) -> list[str]:
        changes = self._choice.chosen.figures.changes
        return list(changes.dropped) if changes else []

    @property
    def texts(self) -> dict[str, str]:
        return {text.column: text.treatment for text in self._choice.chosen.fit.texts}

    def at(self, threshold: float | None = None, *, min_ratio: float | None = None) -> "Result":
        """The result for another limit, from the same training.

        Only free text needs more, once: its other treatments are then tried too.
        Give a recipient only one of them: comparing two shows which rows were changed.

        Parameters
        ----------
        threshold : float, optional
            From 0.5 to 1.
        min_ratio : float, optional
            The lowest impact ratio allowed, as in `hide`.

        Returns
        -------
        Result
        """
        check_threshold(threshold)
        _check_ratio(min_ratio, has_favourable=self._choice.policy is not None)
        if min_ratio is None:
            if threshold is None:
                raise InputError("Got neither threshold nor min_ratio; expected at least one.")
            return self if threshold == self.threshold else self._moved(threshold)
        found = loosest_with_ratio(self._traced._choice, min_ratio, threshold or 1)
        if found.limit is None:
            raise InputError(
                f"{found.sentence} Without min_ratio, the result's `trade_off()` gives the "
                "ratio at each limit."
            )
        if not found.is_proven:
            warn(found.sentence)
        elif found.limit == 1:
            warn("The ratio is reached at a limit of 100, so nothing need be hidden.")
        return replace(self._moved(found.limit), _min_ratio=min_ratio, _finding=found.sentence)

    def _moved(self, threshold: float) -> "Result":
        traced = self._traced
        return Result(traced._choice.at(threshold), self._rows, traced._releases, self._call)

    @cached_property
    def _traced(self) -> "Result":
        """With every treatment of its free text, where `hide` stopped at the first that did."""
        spec, dataset = self._choice.question.spec, self._rows.dataset
        if not (self._call and spec.least_change and dataset.text_columns):
            return self
        spec = replace(spec, method=for_sweep(dataset.shape), least_change=False, sweep=True)
        return _run(spec, self._rows, self._call)

    def trade_off(self) -> pd.DataFrame:
        """What each limit costs.

        Returns
        -------
        data frame
            A row for each threshold from 0.5 to 1, with its verdict, leakage and costs.
        """
        return figures_by_limit(self._traced._choice)

    def plot(self) -> Figure:
        """The trade-off between hiding and usefulness, with this result ringed.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        places = replace(Places.of(self._traced._choice), picked=Places.of(self._choice).picked)
        chart = charts.titled(charts.trade_off(places, self.threshold), "What each limit costs")
        return chart.update_layout(legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"})

    def relations(self) -> pd.DataFrame:
        """Each column's relation to the target, in the original table and in `data`.

        Returns
        -------
        data frame
            The standardised coefficients of one linear regression on all columns, `before` and
            `after`. A row's `term` is a number's `column`, or a common label against the
            commonest. A target with many classes has a row for each `outcome`. `change` is
            "flips", "moves", "gone" or empty.
        """
        if not self._choice.data.target:
            raise InputError("Relations need a target: give one to `hide`.")
        return self._effects.relations.copy()

    def by_group(self) -> pd.DataFrame:
        """What the change does to each group.

        Returns
        -------
        data frame
            Each `group` with its share of `cells_changed`. With a target, also its `true` rate of
            the `outcome`, or its mean amount, and that `predicted_before` and `predicted_after`.
        """
        return self._effects.groups.copy()

    def summary(self) -> str:
        """The verdict and its cost, in plain words."""
        account = Account.of(self._choice)
        lines = [account.headline, *account.attribute_lines, self._finding, *account.lines]
        return in_python("\n".join(filter(None, lines)))

    def apply(self, new_rows: Any, *, ids: Any = None) -> Any:
        """Censor more rows in the same way, with the same key.

        Parameters
        ----------
        new_rows : data frame, array or list of texts
            With the columns of the first table. The protected ones and the target are not needed.
        ids : array-like of shape (n_rows,), optional
            Each row's person, where no column of `new_rows` names them.

        Returns
        -------
        data frame, array or list of texts
            With the columns of `data`, and the index of `new_rows`.
        """
        assert self._call
        model, frame = self._choice.chosen.model(), self._call.container.frame(new_rows)
        release = model.release(model.read_frame(frame, ids), self._call.key)
        table = release.table(np.arange(len(release))).set_axis(frame.index)
        return self._call.container.holding(table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, for `load` and `fairviz apply`. It does not hold the key.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace.
        """
        save(self._choice.chosen.model(), path)

    def report(self, path: str | os.PathLike[str], *, with_rows: bool = False) -> None:
        """Write one page for a stakeholder, with the limit that we would pick and a slider.

        Parameters
        ----------
        path : str or path-like
            The HTML file to write or replace.
        with_rows : bool, default=False
            Add a few real rows, which change as the slider moves.
        """
        check_destination(Path(path))
        page = choice_report(self._choice, with_rows=with_rows, min_ratio=self._min_ratio)
        write_bytes(Path(path), page.encode())

    def write(self, path: str | os.PathLike[str]) -> list[str]:
        """Write `data` as a file, with text that no spreadsheet would run as a formula.

        Parameters
        ----------
        path : str or path-like
            The .csv, .xlsx, .parquet, .npy or .npz file to write or replace.

        Returns
        -------
        list of str
            Anything that you should know about the file.
        """
        check_destination(
            Path(path), (*FORMATS, *(ALBUMS if self._choice.data.kind == "images" else ()))
        )
        return self._export.write(Path(path), self._rows, self._own).cautions

    @property
    def _effects(self) -> Effects:
        if (effects := self._choice.effects) is None:
            raise InputError(
                "These rows are texts or were rebuilt from codes: no cell was repaired."
            )
        return effects

    @property
    def _export(self) -> Export:
        return Export.of(self._choice.chosen)

    @property
    def _own(self) -> Release | None:
        return self._releases.get(self._choice.chosen.fit.number)

    def _repr_html_(self) -> str:
        return f"<p>{'<br>'.join(map(html.escape, self.summary().splitlines()))}</p>"

    def __repr__(self) -> str:
        return (
            f"Result(threshold={self.threshold}, verdict={self.verdict!r}, "
            f"leakage={self.audit.leakage:.3f})"
        )


def _check_ratio(min_ratio: Any, *, has_favourable: bool) -> None:
    check_min_ratio(min_ratio)
    if min_ratio is not None and not has_favourable:
        raise InputError("min_ratio compares approval rates, so it needs target and favourable.")


def _drawn(random_state: Any) -> int:
    return int(np.random.default_rng(random_state).integers(2**31))


@contextmanager
def _watching(*, shows_bar: bool) -> Iterator[None]:
    with _Unwarned(is_wanted=shows_bar) as bar, watch(bar):
        yield


class _Unwarned(ProgressBar):
    def warn(self, message: str, category: type[Warning]) -> None:
        """A censor's doubts are about its own rows. The audit of the release has the last word."""
