"""`fairviz.hide`: the whole job in one call."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.censors.registry import recommended
from fairviz.data.dataset import IN_MEMORY, DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.reading.frames import frame_dataset
from fairviz.errors import InputError
from fairviz.evaluation.verdict import MET
from fairviz.jobs.experiment import carry_out
from fairviz.model.keys import key_in, new_key
from fairviz.pipeline.choice import choose
from fairviz.pipeline.task_model import check_task_model
from fairviz.result import Result
from fairviz.store.record import MemoryRecord
from fairviz.store.spec import DEFAULT_THRESHOLD, Form, RunSpec


def hide(
    frame: pd.DataFrame,
    protected: Any,
    *,
    target: Any = None,
    favourable: Any = None,
    keep: Any = None,
    threshold: float = DEFAULT_THRESHOLD,
    method: str | None = None,
    id: Any = None,
    key: str | bytes | None = None,
    shuffle: bool | None = None,
    task_model: Any = None,
    random_state: int | None = 0,
) -> Result:
    """Hide the protected columns of a table, with the least change that meets the threshold.

    Parameters
    ----------
    frame : data frame
        Numbers, labels, dates, free text and missing cells.
    protected : column name, or list of them
        What to hide. A number or a date with many values is cut at its median.
    target : column name, optional
        The outcome to stay useful for. It is in the result only if you also `keep` it.
    favourable : optional
        The value of `target` that people want, or "high" or "low" for an amount. Approval rates
        are given only with it.
    keep : column name, or list of them, optional
        Columns to copy as they are. The verdict covers them. Identifiers are left out unless kept.
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    method : str, optional
        A method's key, such as "drop-proxies". By default the table is changed as little as it
        can be, and columns are dropped only where that is about as useful as a repair.
    id : column name, optional
        Names each row's person, who then gets the same random draws in every table.
    key : str or bytes, optional
        The secret that the draws follow from. Give the same one to get the same table again. By
        default it is new each time.
    shuffle : bool, optional
        True gives the rows in a random order, under a new index. By default the order and the
        index stay, and an error says if they alone break the threshold.
    task_model : scikit-learn estimator, optional
        It is cloned, and measures the cost in place of boosted trees. It is given the censored
        frame or, if it cannot take that, the frame as numbers.
    random_state : int or None, default=0
        Fixes the split and the training, but not the draws.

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
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Got a {type(frame).__name__}; expected a pandas DataFrame.")
    if key is not None and not (isinstance(key, str | bytes) and key):
        raise InputError(f"Got key={key!r}; expected a secret text that is not empty.")
    dataset = frame_dataset(frame, _names(protected), _names(keep), target, favourable, id)
    seed = random_state if isinstance(random_state, int) else _drawn(random_state)
    spec = RunSpec.choosing(
        DataSpec(IN_MEMORY, split_seed=seed),
        method or recommended(dataset.shape),
        threshold=threshold,
        seed=seed,
        use_target=target is not None,
        form=Form(is_shuffled=shuffle),
    )
    spec.check()
    data = prepare(spec.data, dataset)
    check_task_model(task_model, data)
    record = MemoryRecord(spec, key_in(key) if key else new_key())
    with progress.watch(_Unwarned()):
        fitted = carry_out(record, data, task_model=task_model)
    names = {str(name): name for name in frame}
    result = Result(choose(record), data, fitted, (frame.index, names))
    if result.verdict != MET:
        progress.warn(result.summary())
    return result


def _names(given: Any) -> list[Hashable]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _drawn(random_state: Any) -> int:
    return int(np.random.default_rng(random_state).integers(2**31))


class _Unwarned(progress.Observer):
    def warn(self, message: str, category: type[Warning]) -> None:
        """A censor's doubts are about its own rows. The audit of the release has the last word."""
