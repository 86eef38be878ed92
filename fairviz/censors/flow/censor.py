"""Hiding a group by carrying its rows onto the others, in the code of a sharp auto-encoder."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.flow.autoencoder import NOISE, Coder, fit_coder, warped
from fairviz.censors.flow.field import BLUR, Field, Weighted, fit_field, match_pairs, visible_metric
from fairviz.censors.flow.gate import fit_gate
from fairviz.censors.shared.noise import FreshNoise, Noise
from fairviz.censors.shared.rows import Rows
from fairviz.censors.shared.search import margin_of, warn_of_miss
from fairviz.censors.shared.strength import AnyStrength
from fairviz.errors import InputError
from fairviz.evaluation.curve import Versions
from fairviz.evaluation.folds import AuditRows
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.snapshots import Snapshots
from fairviz.evaluation.steering import brief_curve
from fairviz.nn.training import Schedule

_PIXEL_WIDTH, _OTHER_WIDTH = 28, 64
_FEWEST_PIXELS = 64
_MOST_STEPS = 4_000  # of the auto-encoder
_MANY_ROWS = 40_000  # fewer get fewer steps and a narrower code, by these powers of their share
_STEPS_POWER, _WIDTH_POWER = 0.6, 0.13
_FLOW_STEPS, _GATE_STEPS = 1.5, 0.5  # for each of the auto-encoder's
_USES_OF_A_PAIR = 4
_USUAL_EPOCHS = 20
_ENOUGH_IMAGES, _MOST_COPIES = 20_000, 8
_BLOCK_ROWS = 4_096
_UNSEEN_LEAK = 0.03  # an attacker that also knows each row's class finds about this much more


class LatentFlow(AnyStrength, Censor, method="latent-flow"):
    """Redraws the rows that give their group away as rows of another group. Images stay sharp.

    Every row passes through an auto-encoder. A flow then carries the codes that look like a small
    group onto the largest, so an 8 comes back as a 3 or a 9 of like slant and weight. Groups of
    like size become a mix of themselves. The flow learns from pairs that are matched to look alike,
    which keeps the style. A moved code is decoded and encoded again, since whoever holds the model
    could otherwise tell it from a real one. The rows that give most away are moved first, so one
    fit serves every threshold, through `at`. Release each row under one key only.

    An 8 that is taken for another digit stays an 8, and a person can see that. The auto-encoder is
    not convolutional, so it suits small, centred images.

    Parameters
    ----------
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    image_shape : tuple of int, optional
        Each row's height, width and channels. With it, a few thousand images are enough, because
        warped copies are learned from too. Rows of 64 or more numbers, none negative, are taken
        for pixels in any case.
    n_components : int, optional
        Columns in the code. A wider one keeps more, and is harder to hide in.
    epochs : int, optional
        Passes over the rows, for the auto-encoder. The flow takes half as many steps again.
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
    strength_ : float
        The share that is moved, of the rows that can be.
    validation_report_ : AuditReport
        The audit that the strength was chosen by. It is optimistic, so audit other rows too.
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] Y. Lipman et al., "Flow Matching for Generative Modeling", 2023.
    .. [2] A. Tong et al., "Improving and Generalizing Flow-Based Generative Models with Minibatch
       Optimal Transport", 2024.
    .. [3] T. Karras et al., "Guiding a Diffusion Model with a Bad Version of Itself", 2024.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, group = rng.normal(size=(1000, 3)), rng.random(1000) < 0.25
    >>> X[:, 0] += 6 * group
    >>> censor = fairviz.LatentFlow(0.75, epochs=30, random_state=0)
    >>> censor.fit(X, sensitive_features=group).validation_report_.verdict
    'met'
    >>> censor.at(1.0).strength_
    0.0
    """

    def __init__(
        self,
        threshold: float = 0.6,
        *,
        image_shape: tuple[int, ...] | None = None,
        n_components: int | None = None,
        epochs: int | None = None,
        batch_size: int = 256,
        device: str = "auto",
        noise_seed: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.image_shape = image_shape
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.device = device
        self.noise_seed = noise_seed
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        assert validation is not None
        with progress.span(0, 0.85):
            self._train(training, generator)
        with progress.span(0.85, 1, "Attacking the result at every strength"):
            self._choose_strength(training, validation, generator.initial_seed())

    def train(self, X: Any, sensitive_features: Any, split_by: Any) -> None:
        """As `fit`, but it stays at full strength. For a run, whose own audit chooses one."""
        training, _, generator = self._start(
            X, None, sensitive_features, None, split_by, validates=False
        )
        self._train(training, generator)
        self.strength_ = 1.0

    def _train(self, training: Rows, generator: torch.Generator) -> None:
        seed, device, ink = generator.initial_seed(), generator.device, self._ink()
        on_cpu, plan = torch.Generator().manual_seed(seed), self._plan(len(training))
        features = self._with_copies(training.features, ink, on_cpu)
        usual_width = _OTHER_WIDTH if ink is None else _PIXEL_WIDTH
        share = min(1.0, len(training) / _MANY_ROWS) ** _WIDTH_POWER
        width = self.n_components or min(round(share * usual_width), training.n_columns)
        with progress.span(0, 0.47, "Learning to redraw the rows"):
            self.coder_, self.history_ = fit_coder(
                features, ink, width, plan, generator, self._watching_coder
            )
        codes = self.coder_.encode(features)
        groups = training.group_tensor().repeat(len(features) // len(training))
        with progress.span(0.47, 0.52, "Learning which rows give their group away"):
            n_steps = math.ceil(_GATE_STEPS * plan.epochs * plan.steps)
            self.gate_ = fit_gate(codes.to(device), groups, n_steps, generator)
        with progress.span(0.52, 1, "Learning to carry them to another group"):
            self.field_ = self._fit_flow(training, codes, plan, generator, on_cpu)
        self.n_components_ = width

    def _watching_coder(self, so_far: Callable[[], Coder]) -> AbstractContextManager[None]:
        def redraw(rows: Tensor) -> Tensor:
            coder = so_far()
            return coder.decode(coder.encode(rows))

        return self._previewing(redraw)

    def _watching_flow(self, so_far: Callable[[], Field]) -> AbstractContextManager[None]:
        def redraw(rows: Tensor) -> Tensor:
            codes = self.coder_.encode(rows)
            _, starts, routes, levels = self._departures(codes, FreshNoise(0))
            *_, ends = so_far().path(starts, routes)
            return self.coder_.decode(ends.where(torch.from_numpy(levels < 1)[:, None], codes))

        return self._previewing(redraw)

    def _ink(self) -> Tensor | None:
        """If the rows are pixels: a blank one and the step to a full one, both scaled."""
        shape, n_columns = self.image_shape, len(self.mean_)
        if shape and (len(shape) not in (2, 3) or math.prod(shape) != n_columns):
            raise InputError(
                f"Got image_shape={shape!r}; expected a height, a width and any channels that "
                f"make {n_columns} numbers."
            )
        low, high = float(self.low_.min()), float(self.high_.max())
        if high == low or not (shape or (low >= 0 and n_columns >= _FEWEST_PIXELS)):
            return None
        ink = np.array([low - self.mean_, np.full(n_columns, high - low)]) / self.scale_
        return torch.tensor(ink, dtype=torch.float32)

    def _plan(self, n_rows: int) -> Schedule:
        if self.epochs:
            return Schedule(self.epochs, max(1, n_rows // self.batch_size), self.batch_size)
        n_steps = _MOST_STEPS * min(1.0, n_rows / _MANY_ROWS) ** _STEPS_POWER
        return Schedule(_USUAL_EPOCHS, math.ceil(n_steps / _USUAL_EPOCHS), self.batch_size)

    def _with_copies(self, features: Tensor, ink: Tensor | None, on_cpu: torch.Generator) -> Tensor:
        n_copies = min(_MOST_COPIES, _ENOUGH_IMAGES // len(features))
        if ink is None or not (self.image_shape and n_copies):
            return features
        pixels = ((features.cpu() - ink[0]) / ink[1]).repeat(n_copies, 1)
        copies = warped(pixels, (*self.image_shape, 1)[:3], on_cpu) * ink[1] + ink[0]
        return torch.cat([features, copies.to(features.device)])

    def _fit_flow(
        self,
        training: Rows,
        codes: Tensor,
        plan: Schedule,
        generator: torch.Generator,
        on_cpu: torch.Generator,
    ) -> Field:
        """`codes` are the training rows', then any copies'. Only real rows serve as targets."""
        shares = torch.tensor(training.groups.counts / len(training), dtype=torch.float32)
        real = codes[: len(training)]
        sources, targets = (Weighted(c, *self.gate_.exposure(c, shares)) for c in (codes, real))
        reached = targets.groups.unique().tolist()
        ends = [group for group in reached if self.gate_.chances[group]]
        routes = [(start, end) for start in reached for end in ends if start != end]
        plan = Schedule(plan.epochs, math.ceil(_FLOW_STEPS * plan.steps), plan.batch_size)
        count = plan.epochs * plan.steps * plan.batch_size // _USES_OF_A_PAIR
        with progress.span(0, 0.1):
            metric = visible_metric(real, training.features.cpu())
            routes = routes or [(reached[0], reached[0])]  # the gate sees only one group
            pairs = match_pairs(sources, targets, routes, metric, count, on_cpu)
        with progress.span(0.1, 1):
            field, history = fit_field(
                pairs, training.n_groups, plan, generator, self._watching_flow
            )
        self.history_ += history
        return field

    def _choose_strength(self, training: Rows, validation: Rows, seed: int) -> None:
        groups = validation.groups.followed_by(training.groups)
        scored, known = np.split(np.arange(len(groups.index)), [len(validation)])
        rows = AuditRows.of(groups, scored, known)
        codes = torch.cat([self.coder_.encode(part.features) for part in (validation, training)])
        both = self._both(codes[rows.all], FreshNoise(seed))
        reading = Reading(np.vstack([both.before, both.after]))
        snapshots = Snapshots.of(reading, groups.take(rows.all), both.levels)
        self.curve_ = brief_curve(snapshots, rows.n_scored, seed)
        self.margin_ = margin_of(validation.groups, training.groups) + _UNSEEN_LEAK
        self._set_strength(self._strength_for(self.threshold))
        assert self.validation_report_
        self._record_audit(self.validation_report_)
        warn_of_miss(self.validation_report_)

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        versions = self._both(self.coder_.encode(features), noise, self.strength_)
        return torch.from_numpy(versions.at(self.strength_))

    def _decode(self, codes: Tensor) -> Tensor:
        return self.coder_.decode(codes)

    def both_versions(self, X: Any, ids: Any, key: bytes) -> Versions:
        """Each row's code as it stays and as it moves."""
        return self._both(self.coder_.encode(self._scale(X)), self._noise(X, ids, key))

    def paths(self, X: Any, ids: Any, key: bytes) -> np.ndarray:
        """(steps, rows, width): the rows' codes on their way."""
        codes = self.coder_.encode(self._scale(X))
        stays, starts, routes, levels = self._departures(codes, self._noise(X, ids, key))
        path = torch.stack(list(self.field_.path(starts, routes)))
        return np.where((levels < self.strength_)[:, None], path, stays)

    def _both(self, codes: Tensor, noise: Noise, strength: float = 1.0) -> Versions:
        """The rows that would move only above `strength` are not worked out."""
        stays, starts, routes, levels = self._departures(codes, noise)
        moved = stays.clone()
        for rows in torch.from_numpy(np.flatnonzero(levels < strength)).split(_BLOCK_ROWS):
            *_, ends = self.field_.path(starts[rows], routes[rows])
            # Drawn and encoded like any row, or it would stand out by coming back differently.
            moved[rows] += self.coder_.encode(self.coder_.decode(ends)) - codes[rows]
        return Versions(stays.numpy(), moved.numpy(), levels)

    def _departures(self, codes: Tensor, noise: Noise) -> tuple[Tensor, Tensor, Tensor, np.ndarray]:
        """Each row's code if it stays, and its start, route and level if it moves."""
        shape = tuple(codes.shape)
        stays = codes + NOISE * torch.from_numpy(noise.normal(shape, "code"))
        starts = codes + BLUR * torch.from_numpy(noise.normal(shape, "blur"))
        routes, levels = self.gate_.route(stays, noise.uniform((len(codes), 1), "route")[:, 0])
        return stays, starts, routes, levels
