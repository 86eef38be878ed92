"""A made-up table with a dilemma: what predicts repayment also differs by sex."""

import numpy as np
import pandas as pd
from scipy.special import expit

from fairviz.data.builtin.tables import table_dataset
from fairviz.data.dataset import Dataset, DataSpec

# Each job's share among women and among men, and its usual pay for an hour.
_JOBS = pd.DataFrame(
    {"women": [0.35, 0.45, 0.2], "men": [0.15, 0.45, 0.4], "pay": [21, 24, 27]},
    index=["care", "office", "technical"],
)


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
