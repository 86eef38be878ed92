"""Finding the sums, products and ratios that hold between a table's numbers."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from fairviz.data.floats import MOST_DECIMALS, grid_of, whole_years

FEW_VALUES = 12  # a column of no more holds codes, which fit a formula only by accident

_MOST_ROWS, _PROBED_ROWS, _FEWEST_ROWS = 1_000, 60, 20
_MOST_COLUMNS, _MOST_TERMS, _MOST_POWER = 60, 12, 3
_LEAST_SHARE = 0.12  # of the rows, beyond those in which it would hold by chance
_ENOUGH = 0.97  # a formula that holds this often needs no more terms
_IDLE = 0.05  # more terms must make it hold in this share of the rows more
_TRUSTED = 0.6  # the share of rows, those that fit best, that the weights are taken from
_EXPLAINED = 0.7  # R² by all the other columns, below which no long formula is looked for
_NEAR = 0.3  # of a result's spread: the most that a near formula may leave
_MOST_NEAR_TERMS, _AS_NEAR = 4, 1.2
_WHOLE = 0.03  # a power this close to a whole number is that number
_FLOAT_ERROR = 2e-7  # relative; that of single precision
_UNITS = {60.0: "minutes", 3_600.0: "hours", 86_400.0: "days", 604_800.0: "weeks"}
_POWERS = {1.0: "", 2.0: "²", 3.0: "³"}
# What is added before rounding down. With “either”, a tie goes either way, as it does in floats.
_ROUNDINGS = {"nearest": 0.5, "down": 1e-6, "up": 1 - 1e-6, "either": 0.5}
_TWIN = 0.999  # a column that is this closely correlated with a result can hide its true terms


@dataclass(frozen=True)
class Formula:
    """Gives one column from others. Columns are known by their number.

    A sum is constant + Σ weight · term, and a product is constant · Π term ^ weight.
    """

    result: int
    terms: list[int]
    weights: list[float]
    constant: float
    is_product: bool
    step: float  # that the result is rounded to, or 0
    rounding: str = "nearest"
    is_near: bool = False  # it holds only roughly, so it is not rounded
    # What it gives where a term is missing or a divisor is 0. A blank result has no rest, and a
    # partial sum is that of the other terms.
    where_undefined: Literal["unknown", "blank", "zero", "partial"] = "unknown"
    is_age: bool = False  # the whole years from its first term to its second, or to its constant

    @property
    def columns(self) -> frozenset[int]:
        return frozenset([self.result, *self.terms])

    def evaluate(self, numbers: np.ndarray) -> np.ndarray:
        """Rounded as the result is. NaN where it is undefined, unless it gives 0 there."""
        terms = numbers[:, self.terms]
        terms = np.where(np.isnan(terms), 0, terms) if self.where_undefined == "partial" else terms
        with np.errstate(all="ignore"):
            if self.is_age:
                dates = np.c_[terms, np.full(len(terms), self.constant)]
                exact = whole_years(dates[:, 0], dates[:, 1]).copy()
            elif self.is_product:
                exact = self.constant * np.prod(terms ** np.array(self.weights), axis=1)
            else:
                exact = self.constant + terms @ self.weights
            exact[~np.isfinite(exact)] = 0 if self.where_undefined == "zero" else np.nan
        if self.is_near or not self.step:
            return exact
        steps = np.round(exact / self.step, 7)  # so that 2.675 is a tie, as it is on paper
        return (np.floor(steps + _ROUNDINGS[self.rounding]) * self.step).round(MOST_DECIMALS)

    def rest(self, numbers: np.ndarray) -> np.ndarray:
        """What the result holds beyond it: 0 where it holds, or a near product's factor."""
        result, made = numbers[:, self.result], self.evaluate(numbers)
        if self.is_near:
            with np.errstate(all="ignore"):
                rest = result / made if self.is_product else result - made
            return np.where(np.isfinite(rest), rest, np.nan)
        rest = result - made
        rest[np.abs(rest) <= _FLOAT_ERROR * np.abs(result) * (not self.step)] = 0
        if self.rounding == "either" and self.step:
            exact = replace(self, step=0.0).evaluate(numbers)
            rest[np.round(np.abs(result - exact) / self.step, 7) <= 0.5] = 0
        if self.where_undefined == "blank":
            rest[np.isnan(made)] = 0
        return self.on_its_grid(rest)

    def with_rest(self, made: np.ndarray, rest: np.ndarray) -> np.ndarray:
        """The result, from what `evaluate` and `rest` give."""
        return self.on_its_grid(made * rest if self.is_near and self.is_product else made + rest)

    def on_its_grid(self, numbers: np.ndarray) -> np.ndarray:
        if not self.step:
            return numbers
        return (np.round(numbers / self.step) * self.step).round(MOST_DECIMALS)

    def share(self, numbers: np.ndarray) -> float:
        """Of the rows that have all of its columns, those in which it holds."""
        rest = self.rest(numbers)
        return float((rest == 0).sum() / max(1, np.isfinite(rest).sum()))

    def text(self, names: list[str], is_time: bool = False) -> str:
        """Such as “pay = rate × hours”. A date or a duration is counted in seconds."""
        if self.is_age:
            dates = " to ".join(names[term] for term in self.terms)
            return f"{names[self.result]} = whole years from {dates}"
        words = [] if self.constant == self.is_product else [f"{self.constant:.10g}"]
        for term, weight in sorted(zip(self.terms, self.weights, strict=True), key=_added_first):
            name, size = names[term], abs(weight)
            if self.is_product:
                words += ["×" if weight > 0 else "÷", name + _POWERS.get(size, f"^{size:g}")]
                continue
            if is_time and size in _UNITS:
                name += f" (in {_UNITS[size]})"
            elif size != 1:
                name = f"{size:g} × {name}"
            words += ["+" if weight > 0 else "−", name]
        right = " ".join(words).removeprefix("+ ").removeprefix("× ")
        sign = "≈" if self.is_near else "="
        return f"{names[self.result]} {sign} {'1 ' if right.startswith('÷') else ''}{right}"


def _added_first(weighted: tuple[int, float]) -> bool:
    return weighted[1] < 0


def find_formulas(numbers: np.ndarray) -> list[Formula]:
    """Those that hold in many of these (rows, columns), the surest and simplest first.

    One relation may be listed in several ways, such as a = b + c and b = a − c.
    """
    rng = np.random.default_rng(0)
    sample, steps = _sample(numbers, rng, 2)
    if len(steps) < 2:
        return []
    shuffled = rng.permuted(sample, axis=0)
    found: dict[tuple[int, frozenset[int]], _Found] = {}
    guesses = itertools.chain(_short_guesses(sample, steps), _long_guesses(sample, steps))
    for guess in guesses:
        formula = max(
            (replace(guess, rounding=rounding) for rounding in _ROUNDINGS),
            key=lambda each: round(each.share(sample), 2),
        )
        share, key = formula.share(sample), (formula.result, formula.columns)
        has_rows = np.isfinite(formula.rest(sample)).sum() >= _FEWEST_ROWS
        lead = share - formula.share(shuffled)
        is_sure = lead >= _LEAST_SHARE and lead >= (1 - share + lead) * _least_lead(formula, sample)
        if has_rows and is_sure and (key not in found or share > found[key].share):
            found[key] = _Found(share, formula)

    return _best_first(list(found.values()))


def near_formulas(numbers: np.ndarray) -> list[Formula]:
    """Those that explain nearly all of a column, as hours × weeks do pay, the nearest first."""
    sample, steps = _sample(numbers, np.random.default_rng(0), FEW_VALUES)
    columns, found = list(steps), []
    for is_product, values in _scales(sample, columns) if len(columns) > 1 else ():
        for result in _well_explained(values):
            if near := _nearest_fit(values, result):
                left, terms, weights = near
                named, step = [columns[term] for term in terms], steps[columns[result]]
                rough = Formula(
                    columns[result], named, weights, 0.0, is_product, step, is_near=True
                )
                found.append((left, _with_constant(rough, sample)))
    # One relation is found once for each of its columns. The plainest form takes nothing away.
    found.sort(key=lambda each: (sum(weight < 0 for weight in each[1].weights), each[0]))
    plainest = {formula.columns: (left, formula) for left, formula in reversed(found)}
    return [formula for _, formula in sorted(plainest.values(), key=lambda each: each[0])]


def _nearest_fit(values: np.ndarray, result: int) -> tuple[float, list[int], list[float]] | None:
    """The share of the result's spread that is left, and the fewest terms that leave so little."""
    fits = []
    for terms, weights in itertools.islice(_stepwise(values, result), _MOST_NEAR_TERMS):
        errors = values[:, result] - values[:, terms] @ weights
        fits.append((float(np.nanstd(errors) / np.nanstd(values[:, result])), terms, weights))
    least = min((left for left, _, _ in fits), default=1.0)
    if least > _NEAR:
        return None
    left, terms, weights = next(each for each in fits if each[0] <= _AS_NEAR * least + _FLOAT_ERROR)
    return left, terms, _rounded(weights, 3).tolist()


def _with_constant(rough: Formula, sample: np.ndarray) -> Formula:
    """A product also gets whole powers, where it all but has them."""
    if rough.is_product:
        fitted, whole = np.array(rough.weights), np.round(rough.weights)
        weights = np.where((np.abs(fitted - whole) < _WHOLE) & (whole != 0), whole, fitted).tolist()
        rough = replace(rough, weights=weights, constant=1.0)
    middle = np.nanmedian(np.r_[rough.rest(sample), 0.0], keepdims=True)
    return replace(rough, constant=float(_rounded(middle, 3)[0]))


def _sample(
    numbers: np.ndarray, rng: np.random.Generator, n_values: int
) -> tuple[np.ndarray, dict[int, float]]:
    """Some rows, and the grid of each column that has more values than `n_values` in them."""
    sample = numbers[rng.permutation(len(numbers))[:_MOST_ROWS]].astype(float)
    sample[np.isinf(sample)] = np.nan
    varied = [n for n, column in enumerate(sample.T) if len(np.unique(column)) > n_values]
    varied = varied[:_MOST_COLUMNS] if len(sample) >= _FEWEST_ROWS else []
    return sample, {number: grid_of(sample[:, number])[0] for number in varied}


def _scales(sample: np.ndarray, columns: list[int]) -> Iterator[tuple[bool, np.ndarray]]:
    """The numbers, for sums, and then their logarithms, for products."""
    yield False, sample[:, columns]
    with np.errstate(all="ignore"):
        logarithms = np.log(np.abs(sample[:, columns]))
    yield True, np.where(np.isfinite(logarithms), logarithms, np.nan)


class _Found(NamedTuple):
    share: float
    formula: Formula


def _best_first(found: list[_Found]) -> list[Formula]:
    """Less any that only adds idle terms to another."""
    shares: dict[frozenset[int], float] = {}
    for share, formula in found:
        shares[formula.columns] = max(share, shares.get(formula.columns, 0))

    def has_idle_terms(each: _Found) -> bool:
        if each.share == 1 and _is_plain_sum(each.formula):
            return False  # books must balance to the cent, which shorter, rounded ones may miss
        parts = (share for columns, share in shares.items() if columns < each.formula.columns)
        return any(share >= each.share - _IDLE for share in parts)

    def rank(formula: Formula) -> tuple[float, int, int, int]:
        n_taken_away = sum(weight < 0 for weight in formula.weights)
        return -round(shares[formula.columns], 2), len(formula.terms), n_taken_away, -formula.result

    return sorted((each.formula for each in found if not has_idle_terms(each)), key=rank)


def _is_plain_sum(formula: Formula) -> bool:
    return not formula.is_product and all(abs(weight) == 1 for weight in formula.weights)


def _least_lead(formula: Formula, sample: np.ndarray) -> float:
    """Mere likeness makes a formula hold often where the result has few values, as grades do.

    There, rows that are one step off are about as common as those that are right.
    """
    rest = np.abs(formula.rest(sample))
    n_right, n_near = (rest == 0).sum(), np.isclose(rest, formula.step).sum()
    return 0.9 if formula.step and n_near > n_right / 2 else 0.0


def _short_guesses(sample: np.ndarray, steps: dict[int, float]) -> Iterator[Formula]:
    """Every formula of one or two terms, tried on a few rows. These need hold in only some."""
    columns, probe = list(steps), sample[:_PROBED_ROWS, list(steps)]
    tolerance = np.array(list(steps.values())) / 2 + _FLOAT_ERROR * np.abs(probe) + 1e-12
    is_telling = probe != 0

    def results(values: np.ndarray, *terms: int) -> list[int]:
        is_right = (np.abs(values[:, None] - probe) <= tolerance) & is_telling
        is_right &= is_telling[:, terms].all(axis=1, keepdims=True)
        found = np.flatnonzero(is_right.mean(axis=0) >= _LEAST_SHARE)
        return [columns[number] for number in found if number not in terms]

    with np.errstate(all="ignore"):
        for a, b in itertools.permutations(range(len(columns)), 2):
            left, right, terms = probe[:, a], probe[:, b], [columns[a], columns[b]]
            forms = [([1.0, -1.0], factor, True, factor * left / right) for factor in (1.0, 100.0)]
            if a < b:
                forms.append(([1.0, 1.0], 0.0, False, left + right))
                forms += [([1.0, 1.0], each, True, each * left * right) for each in (1.0, 0.01)]
            for weights, constant, is_product, values in forms:
                for result in results(values, a, b):
                    yield Formula(result, terms, weights, constant, is_product, steps[result])
            factors, counts = np.unique(_rounded(right / left, 3), return_counts=True)
            counts[~np.isfinite(factors) | (factors == 0)] = 0
            if counts.max() >= _LEAST_SHARE * len(probe):
                factor = float(factors[counts.argmax()])
                yield Formula(columns[b], terms[:1], [1.0], factor, True, steps[columns[b]])


def _long_guesses(sample: np.ndarray, steps: dict[int, float]) -> Iterator[Formula]:
    """Regressions on the numbers and on their logarithms. These must hold in most rows."""
    columns = list(steps)
    for is_product, values in _scales(sample, columns):
        for result in _well_explained(values):
            for offered in _with_and_without_twins(values, result):
                for terms, weights in _stepwise(offered, result):
                    step, named = steps[columns[result]], [columns[term] for term in terms]
                    rough = Formula(columns[result], named, list(weights), 0.0, is_product, step)
                    yield from (tidied := list(_tidied(rough, sample)))
                    if any(each.share(sample) > _ENOUGH for each in tidied):
                        break


def _with_and_without_twins(values: np.ndarray, result: int) -> Iterator[np.ndarray]:
    """A flat tax is all but a quarter of the net pay, though it is worked out from the gross."""
    yield values
    filled = _filled(values)
    likeness = np.abs(filled[:, result] @ filled) / len(filled)
    likeness[result] = 0
    if likeness.max() > _TWIN:
        yield np.where(np.arange(values.shape[1]) == likeness.argmax(), 0.0, values)


def _filled(values: np.ndarray) -> np.ndarray:
    """Standardised, with 0 for what is missing."""
    masked = np.ma.masked_invalid(values)
    filled: np.ndarray = ((masked - masked.mean(axis=0)) / masked.std(axis=0)).filled(0)
    return filled


def _well_explained(values: np.ndarray) -> np.ndarray:
    filled = _filled(values)
    moments = filled.T @ filled / len(filled)
    precisions = np.diag(np.linalg.inv(moments + 1e-9 * np.eye(len(moments))))
    return np.flatnonzero(1 - 1 / (precisions * np.diag(moments).clip(1e-9)) > _EXPLAINED)


def _stepwise(values: np.ndarray, result: int) -> Iterator[tuple[list[int], np.ndarray]]:
    """Terms and their weights, with one more term each time: the one that explains the most."""
    terms: list[int] = []
    rows = np.flatnonzero(np.isfinite(values[:, result]))
    trusted = rows
    for _ in range(min(_MOST_TERMS, values.shape[1] - 1)):
        filled = _filled(values[trusted])
        basis = np.linalg.qr(np.c_[np.ones(len(filled)), filled[:, terms]])[0]
        left = filled - basis @ (basis.T @ filled)
        gains = (left[:, result] @ left) ** 2 / (np.square(left).sum(axis=0) + 1e-9)
        gains[[result, *terms]] = -1
        terms.append(int(gains.argmax()))
        rows = rows[np.isfinite(values[rows, terms[-1]])]
        if len(rows) < _FEWEST_ROWS:
            return
        weights, errors = _trimmed_fit(values[np.ix_(rows, terms)], values[rows, result])
        trusted = rows[errors <= np.quantile(errors, 0.95)]
        yield list(terms), weights


def _trimmed_fit(terms: np.ndarray, result: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares weights that the worst rows cannot sway, and each row's error."""
    spread = terms.std(axis=0) + 1e-300
    inputs = np.c_[(terms - terms.mean(axis=0)) / spread, np.ones(len(terms))]
    trusted = np.ones(len(terms), bool)
    for _ in range(5):
        solution = np.linalg.lstsq(inputs[trusted], result[trusted])[0]
        errors = np.abs(inputs @ solution - result)
        trusted = errors <= 3 * np.quantile(errors, _TRUSTED)
    return solution[:-1] / spread, errors


def _tidied(rough: Formula, sample: np.ndarray) -> Iterator[Formula]:
    """With the round weights and constant that a person would have written."""
    fitted, result = np.array(rough.weights), sample[:, rough.result]
    options = [fitted.round()]
    if not rough.is_product:
        with np.errstate(all="ignore"):
            shares = np.nan_to_num(1 / np.round(1 / fitted), posinf=0, neginf=0)  # as in a mean
        shares[np.abs(shares) < 1 / max(_UNITS)] = 0
        options += [fitted.round(2), fitted.round(4), shares]
    for weights in np.unique(options, axis=0):
        used = np.flatnonzero(weights)
        if not len(used) or (rough.is_product and np.abs(weights).max() > _MOST_POWER):
            continue
        terms = [rough.terms[number] for number in used]
        formula = replace(rough, terms=terms, weights=weights[used].tolist())
        bare = replace(formula, constant=float(rough.is_product), step=0.0).evaluate(sample)
        with np.errstate(all="ignore"):
            constants = result / bare if rough.is_product else result - bare
        if not np.isfinite(constants).any():
            continue
        middle = np.median(constants[np.isfinite(constants)], keepdims=True)
        tidy = [float(_rounded(middle, digits)[0]) for digits in (1, 2, 3, 4, 6, 9)]
        formulas = (
            replace(formula, constant=constant, rounding=rounding)
            for constant in (float(rough.is_product), *tidy)
            for rounding in _ROUNDINGS
        )
        yield max(formulas, key=lambda each: round(each.share(sample), 2))


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To this many significant digits."""
    return np.array([float(f"{value:.{digits}g}") for value in values])
