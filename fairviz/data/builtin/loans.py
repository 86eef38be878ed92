"""Two made-up tables of loan applicants: one with planted proxies for sex, one with a dilemma."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fairviz.data.builtin.tables import table_dataset
from fairviz.data.dataset import Dataset, DataSpec

_OCCUPATIONS = {"care": 1.0, "teaching": 0.5, "retail": 0.0, "engineering": -0.6, "trades": -1.0}

# Each job's share among women and among men, and its usual pay for an hour.
_JOBS = pd.DataFrame(
    {"women": [0.35, 0.45, 0.2], "men": [0.15, 0.45, 0.4], "pay": [21, 24, 27]},
    index=["care", "office", "technical"],
)


def make_loans(n_rows: int = 8_000, seed: int = 0) -> pd.DataFrame:
    """Occupation, hours, career break and income are proxies. The other columns are not."""
    rng = np.random.default_rng(seed)
    female = rng.random(n_rows) < 0.45
    leaning = np.outer(np.where(female, 1, -1), list(_OCCUPATIONS.values()))
    occupation = rng.multinomial(1, softmax(leaning, axis=1)).argmax(axis=1)
    age = rng.integers(21, 68, n_rows)
    hours = rng.normal(np.where(female, 33, 40), 6).clip(8, 60).round()
    income = (hours * 950 * rng.lognormal((age - 40) / 150, 0.25)).round(-2)
    score = rng.normal(660, 70, n_rows).clip(300, 850).round()
    amount = rng.lognormal(9.4, 0.5, n_rows).round(-2)
    late = rng.poisson(np.exp((640 - score) / 90))
    chance = expit(0.4 + (score - 660) / 40 - 0.4 * late + 1.6 * np.log(income / amount / 3))
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "age": age,
            "occupation": np.array(list(_OCCUPATIONS))[occupation],
            "hours per week": hours,
            "career break months": rng.poisson(14, n_rows)
            * (rng.random(n_rows) < 0.08 + 0.4 * female),
            "income": income,
            "credit score": score,
            "late payments": late,
            "loan amount": amount,
            "region": rng.choice(["north", "east", "south", "west"], n_rows),
            "repayment": np.where(rng.random(n_rows) < chance, "repaid", "defaulted"),
        }
    )


def example_table() -> pd.DataFrame:
    """A made-up table of 3,000 loan applicants, to try `hide` on.

    Returns
    -------
    data frame
        Occupation, hours, career breaks and income give "sex" away. The outcome is "repayment".

    Examples
    --------
    >>> import fairviz
    >>> fairviz.example_table().shape
    (3000, 11)
    """
    return make_loans(3_000)


def load_loans(spec: DataSpec) -> Dataset:
    return table_dataset("Synthetic loans", make_loans(), spec.protected, "repayment", "repaid")


def make_mortgages(n_rows: int = 4_000, seed: int = 0) -> pd.DataFrame:
    """Repayment follows pay, debts and credit score. Job and hours make women's income lower."""
    rng = np.random.default_rng(seed)
    female = rng.random(n_rows) < 0.5
    womens, mens = (rng.choice(_JOBS.index, n_rows, p=_JOBS[group]) for group in ("women", "men"))
    job = np.where(female, womens, mens)
    hours = rng.normal(np.where(female, 32, 40), 5).clip(15, 55).round()
    pay = _JOBS.loc[job, "pay"].to_numpy() * rng.lognormal(0, 0.12, n_rows)
    income = (50 * hours * pay).round(-2)
    debts = rng.lognormal(8.7, 0.5, n_rows).round(-2)
    score = rng.normal(680, 60, n_rows).clip(300, 850).round()
    means = 5 * np.log(income / 42_000) - (hours - 36) / 40  # good pay beats long hours
    chance = expit(means - (debts - 6_800) / 7_000 + (score - 680) / 80)
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "job": job,
            "hours per week": hours.astype(int),
            "income": income.astype(int),
            "debts": debts.astype(int),
            "credit score": score.astype(int),
            "repayment": np.where(rng.random(n_rows) < chance, "on time", "late"),
        }
    )


def load_mortgages(spec: DataSpec) -> Dataset:
    table = make_mortgages()
    return table_dataset("Synthetic mortgages", table, spec.protected, "repayment", "on time")
