"""The German credit table, with its codes spelled out."""

import pandas as pd

from fairviz.data.builtin.downloads import RemoteFile
from fairviz.data.builtin.tables import UCI, UCI_ARCHIVES, table_dataset
from fairviz.data.dataset import Dataset, DataSpec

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
