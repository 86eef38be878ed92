"""The fairness literature's tables: Adult, Bank, COMPAS and German credit."""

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

GERMAN_FILE = RemoteFile(
    "german.data",
    f"{UCI}/statlog/german/german.data",
    "b21f3d81db8071257d5ff1deaeba1fd4303b62712e6fcc9715c7a86202cb5871",
    f"{UCI_ARCHIVES}/144/statlog+german+credit+data.zip",
)

# In file order. Column 3's value 0 is coded A30; the number is the first value in use.
_COLUMNS: dict[str, tuple[int, str] | None] = {
    "checking account": (1, "overdrawn|under 200 DM|200 DM or more|no account"),
    "months": None,
    "credit history": (0, "no debts|repaid here|paying on time|paid late|critical"),
    "purpose": (
        0,
        "new car|used car|furniture|radio or TV|appliances|repairs|education|holiday|"
        "retraining|business|other",
    ),
    "amount": None,
    "savings": (1, "under 100 DM|100 to 499 DM|500 to 999 DM|1,000 DM or more|none known"),
    "employed for": (1, "unemployed|under a year|1 to 3 years|4 to 6 years|7 years or more"),
    "instalment rate": None,
    "sex": (1, "male|female|male|male|female"),
    "other debtors": (1, "none|co-applicant|guarantor"),
    "years at address": None,
    "property": (1, "real estate|savings plan or insurance|car or other|none known"),
    "age": None,
    "other instalment plans": (1, "bank|shops|none"),
    "housing": (1, "rents|owns|lives free"),
    "credits at this bank": None,
    "job": (1, "unskilled non-resident|unskilled resident|skilled|highly qualified"),
    "dependants": None,
    "telephone": (1, "no|yes"),
    "foreign worker": (1, "yes|no"),
    "credit": None,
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


def load_german(spec: DataSpec) -> Dataset:
    table = pd.read_csv(GERMAN_FILE.path, sep=" ", names=list(_COLUMNS))
    for number, (name, coding) in enumerate(_COLUMNS.items(), start=1):
        if coding:
            labels = enumerate(coding[1].split("|"), start=coding[0])
            table[name] = table[name].map({f"A{number}{value}": label for value, label in labels})
    table["credit"] = table["credit"].map({1: "good", 2: "bad"})
    if "age" in spec.protected:
        table["age"] = (table["age"] > 25).map({True: "above 25", False: "25 or under"})
    return table_dataset("German credit", table, spec.protected, "credit", "good")
