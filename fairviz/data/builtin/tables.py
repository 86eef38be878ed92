"""The fairness literature's tables: Adult, Bank and COMPAS."""

from collections.abc import Sequence

import pandas as pd

from fairviz.data.builtin.downloads import RemoteFile
from fairviz.data.dataset import Dataset, DataSpec

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
UCI_ARCHIVES = "https://archive.ics.uci.edu/static/public"
ADULT_FILES = (
    RemoteFile(
        "adult.data",
        f"{UCI}/adult/adult.data",
        "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
        f"{UCI_ARCHIVES}/2/adult.zip",
    ),
    RemoteFile(
        "adult.test",
        f"{UCI}/adult/adult.test",
        "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
        f"{UCI_ARCHIVES}/2/adult.zip",
    ),
)
BANK_FILE = RemoteFile(
    "bank-full.csv",
    f"{UCI}/00222/bank.zip",
    "d1513ec63b385506f7cfce9f2c5caa9fe99e7ba4e8c3fa264b3aaf0f849ed32d",
)
COMPAS_FILE = RemoteFile(
    "compas-scores-two-years.csv",
    "https://raw.githubusercontent.com/propublica/compas-analysis/"
    "bafff5da3f2e45eca6c2d5055faad269defd135a/compas-scores-two-years.csv",
    "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d",
)

_ADULT_COLUMNS = (
    "age,employer,fnlwgt,education,years of education,marital status,occupation,relationship,"
    "race,sex,capital gain,capital loss,hours per week,native country,income"
)
# The file also holds real names and birth dates. Only these columns are ever read.
_COMPAS_COLUMNS = {
    "sex": "sex",
    "age": "age",
    "race": "race",
    "c_charge_degree": "charge",
    "priors_count": "prior offences",
    "juv_fel_count": "juvenile felonies",
    "juv_misd_count": "juvenile misdemeanours",
    "juv_other_count": "other juvenile offences",
    "two_year_recid": "rearrest",
    "days_b_screening_arrest": "screening delay",
}


def table_dataset(
    title: str, table: pd.DataFrame, protected: Sequence[str], target: str, favourable: str | None
) -> Dataset:
    table = table.reset_index(drop=True)
    return Dataset(
        title,
        "table",
        table.drop(columns=[*protected, target]),
        table[list(protected)],
        attribute=" and ".join(protected),
        target=table[target],
        favourable=favourable,
    )


def load_adult(spec: DataSpec) -> Dataset:
    names = _ADULT_COLUMNS.split(",")
    table = pd.concat(
        pd.read_csv(file.path, names=names, skipinitialspace=True, comment="|", na_values="?")
        for file in ADULT_FILES
    ).drop(columns="fnlwgt")
    table["income"] = (
        table["income"].str.startswith(">").map({True: "above 50K", False: "up to 50K"})
    )
    if "race" in spec.protected:
        table["race"] = table["race"].where(table["race"].isin(["White", "Black"]), "Other")
    return table_dataset("Adult", table, spec.protected, "income", "above 50K")


def load_bank(spec: DataSpec) -> Dataset:
    names = {"marital": "marital status", "y": "subscription"}
    table = pd.read_csv(BANK_FILE.path, sep=";").rename(columns=names)
    # To subscribe is the customer's choice, and no decision about them.
    return table_dataset("Bank marketing", table, spec.protected, "subscription", None)


def load_compas(spec: DataSpec) -> Dataset:
    table = pd.read_csv(COMPAS_FILE.path, usecols=list(_COMPAS_COLUMNS))
    table = table.rename(columns=_COMPAS_COLUMNS)
    table = table[table.pop("screening delay").abs() <= 30]
    if "race" in spec.protected:
        table = table[table["race"].isin(["African-American", "Caucasian"])]
    else:
        table = table.drop(columns="race")
    table["charge"] = table["charge"].map({"F": "felony", "M": "misdemeanour"})
    table["rearrest"] = table["rearrest"].map({0: "not rearrested", 1: "rearrested"})
    return table_dataset("COMPAS", table, spec.protected, "rearrest", "not rearrested")
