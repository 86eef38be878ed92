"""A code with noise added, tuned until fresh adversaries fail on validation rows."""

import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.bottleneck.families import Families, TunedCode
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Rows
from fairviz.censors.shared.search import Goal, nearest_threshold
from fairviz.evaluation.verdict import MET


class NoisyBottleneck(Censor, method="noisy-bottleneck"):
    """Finds the most useful noisy code that meets `threshold` on validation rows.

    It keeps the data, or the target first if `fit` is given one. Release each row under one key
    only, since averaging two answers weakens the noise. If the threshold cannot be met or proven, a
    `ThresholdWarning` names the nearest that can. It tries up to three kinds of code:

    - An adversarial one, whose encoder trains against an opponent that guesses the group.
    - A swapped one, if one group holds three quarters of the rows and the others are easy to
      recognise. Those get the code of a similar, made-up member of the large group, and so bear
      nearly all the cost.
    - A wide, linear one, for data such as text embeddings. It removes the differences between the
      groups' means, and mutes the directions in which their covariances or neighbours differ.

    Parameters
    ----------
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    strict : bool, default=True
        False tunes the wide linear code, which is tried on data such as text embeddings, without
        the nearest-neighbour attackers. It keeps far more, and if they still succeed, the verdict
        and a warning say so.
    n_components : int, optional
        Columns in the code. By default it depends on the data.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=256
        Rows in each step.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    noise_seed : int, optional
        Fixes the noise, for tests. Never release codes made with it.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    validation_report_ : AuditReport
        The audit that it was tuned by. It is optimistic, so audit other rows too.
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] H. Edwards and A. Storkey, "Censoring Representations with an Adversary", 2016. The
       adversarial code adds noise to theirs.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(800, 4)), rng.integers(2, size=800)
    >>> X[:, 0] += sex
    >>> censor = fairviz.NoisyBottleneck(0.85, epochs=3, random_state=0)
    >>> censor.fit(X, sensitive_features=sex).validation_report_.verdict
    'met'
    """

    def __init__(
        self,
        threshold: float = 0.6,
        *,
        strict: bool = True,
        n_components: int | None = None,
        epochs: int | None = None,
        batch_size: int = 256,
        device: str = "auto",
        noise_seed: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.strict = strict
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.device = device
        self.noise_seed = noise_seed
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        assert validation is not None
        goal = Goal.of(self.threshold, validation.groups, training.groups)
        options = (self.strict, self.n_components, self.epochs, self.batch_size)
        families = Families(training, validation, goal, *options, generator)
        best = families.search()
        self.code_, self.decoder_, self.history_ = best.code, best.decoder, families.history
        self.validation_report_ = best.report.at(self.threshold)
        self.n_components_ = best.code.encoder.n_outputs
        self._record_audit(self.validation_report_)
        if self.validation_report_.verdict != MET:
            progress.warn(self._explain_miss(best, goal))

    def _explain_miss(self, best: TunedCode, goal: Goal) -> str:
        report = best.report
        if goal.threshold > self.threshold:
            cause = f"{report.rows:,} validation rows are too few to prove it"
        elif not best.shortfall:
            cause = (
                f"a nearest-neighbour attacker reaches {report.leakage:.3f}. "
                "Pass strict=True to hide the attribute from it too"
            )
        else:
            cause = f"the best attacker reaches {report.leakage:.3f}"
        return (
            f"The threshold of {self.threshold:g} was not met on the validation rows: {cause}. The "
            f"nearest threshold that they support is {nearest_threshold(report)}."
        )

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        return self.code_.release(features, noise)

    def _decode(self, codes: Tensor) -> Tensor:
        return self.decoder_.predict(codes)
