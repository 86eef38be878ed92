"""Recognising a column that names people, even when each of them has several rows."""

import re
import unicodedata

import pandas as pd

from fairviz.data.reading.columns import present
from fairviz.data.reading.dates import look_like_dates

FEWEST_NAMED = 13  # fewer values are labels, such as the phone numbers of three branches
FEWEST_UNNAMED = 51  # where only the groups show that the values are people
MOST_ROWS_EACH = 30
_FEWEST_COUNTED = 100  # a shorter run of whole numbers could be ages
_SAMPLE = 300
_MOSTLY = 0.9
_KNOWN_NAMES_SHARE = 0.3
_SWITCH_SHARE = 0.05  # of what chance gives; postcodes that are each 90% one group have 0.36
_FEWEST_SWITCHES = 10  # that chance must give, for their absence to mean something

_PERSON = (
    "person|individual|customer|cust|client|patient|employee|emp|worker|member|user|student|"
    "pupil|applicant|candidate|borrower|subscriber|respondent|participant|defendant|tenant|guest|"
    "passenger|donor|voter|buyer|owner|(account|card|policy) ?holder|account|acct|contact|driver|"
    "doctor|physician|teacher|manager|supervisor|agent|officer|author|reviewer|player|"
    "kunden?|mitarbeiter|konto|cliente"
)
_NUMBERED = "id|no|nr|num|number|nummer|code|key|ref|reference|uuid"
_NAME_PART = (
    "(first|last|given|family|middle|maiden|nick|sur|fore|vor|nach|f|l) ?name|prenom|apellidos?"
)
_NAME = rf"(.* )?({_NAME_PART}|(full|legal|{_PERSON})( s)? ?name)|name|nom|nombre"
_PUBLIC = (  # known to others than the table's owner
    r"(.* )?(ssn|iban|(national|passport|card|social security|insurance|nhs|tax|licen[cs]e) ?"
    r"(id|no|number))|passport|login|((home|street|ip) )?address"
)
_PERSONAL = (
    rf"(.* )?(({_PERSON}|staff) ?({_NUMBERED})|mrn|(badge|personal) ?(id|no|number))|{_PUBLIC}"
)
_PHONE = rf"(.* )?((tele|cell)?phone|tel|telefon|mobile|fax)( ?({_NUMBERED}))?( \d)?"
_THING = (
    r"\b(post ?code|postal|zip|zipcode|plz|postleitzahl|city|town|village|county|district|region|"
    r"country|area|tract|neighbou?rhood|street|school|job|title|occupation|position|role|"
    r"department|team|branch|store|shop|product|item|article|sku|model|brand|diagnosis|course)\b"
)
_LASTING = (
    r"\b(birth\w*|born|dob|yob|hire(d|date)?|hiring|join(ed|ing)?|geb(urt\w*|oren)|eintritt\w*|"
    r"naissance|embauche|nacimiento)\b"
)
_PERSONAL_CELL = "|".join(
    [
        r"(.*<)?[^@\s]+@[^@\s]+\.[^@\s]+",  # an email address
        r"\+\d{1,3}([ ()/-]{0,2}\d){7,14}",  # a phone number with its country
        r"\(?0\d{1,4}\)?[ /-]\d([ -]?\d){6,9}",
        r"(\+?1[ .-])?(\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}( ?x\d+)?",
        r"\d{3}-\d\d-\d{4}",  # a social security number
        r"[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?",  # an IBAN
    ]
)
_SHORT = r"\S+(\s+\S+){0,3}"
_GIVEN_NAME = (
    r"\b(?:mr|mrs|ms|miss|dr|adam|ahmed|aisha|alex|ali|alice|amanda|amy|ana|andrea|andrew|ann|anna|"
    r"anne|anthony|ashley|barbara|ben|bob|brian|carlos|carol|charles|chris|christopher|clara|daniel|"
    r"david|elena|elizabeth|emily|emma|eric|eva|fatima|frank|george|grace|hannah|hans|helen|henry|"
    r"ivan|jack|james|jan|jane|jason|jean|jennifer|jessica|john|joseph|joshua|juan|julia|karen|kate|"
    r"kevin|laura|liam|linda|lisa|lucas|lucy|luis|maria|marie|mark|mary|matthew|mei|mia|michael|"
    r"michelle|mohammed|nancy|nina|noah|olga|oliver|olivia|omar|patricia|paul|peter|priya|raj|"
    r"richard|robert|ryan|sam|sara|sarah|sofia|sophie|steven|susan|thomas|tom|wei|william|yuki)\b"
)


def names_people(values: pd.Series, groups: pd.DataFrame | None = None) -> bool:
    """By its name or the look of its cells, or else by each value's rows being of one group.

    `groups` has the same rows in the same order.
    """
    if values.dtype.kind in "bMm":
        return False
    cells = present(values.reset_index(drop=True))
    if looks_personal(cells):
        return True
    return groups is not None and _could_be_people(cells) and keeps_to_one_group(cells, groups)


def looks_personal(cells: pd.Series) -> bool:
    """Of the cells that hold something."""
    distinct, name = cells.drop_duplicates(), _words(cells.name)
    if len(distinct) < FEWEST_NAMED:
        return False
    sample = distinct.iloc[:: len(distinct) // _SAMPLE + 1]
    if re.fullmatch(_NAME, name):
        return _mostly(sample, r"\S+(\s+\S+){0,7}")
    if re.fullmatch(_PERSONAL, name):
        return _mostly(sample, _SHORT)
    if re.fullmatch(_PERSON, name):
        return _could_be_keys(distinct)
    if re.fullmatch(_PHONE, name):
        return _mostly(sample, r"[\d ()+./x-]{7,}")
    if names_things(name):
        return False
    return _mostly(sample, _PERSONAL_CELL) or _are_full_names(sample)


def is_key(cells: pd.Series) -> bool:
    """Of an identifier: it means nothing outside its owner's tables, unlike a name or a phone."""
    name, sample = _words(cells.name), cells.iloc[:: len(cells) // _SAMPLE + 1].str.strip()
    is_named = re.fullmatch(
        rf"(.* )?(id|{_PERSON}|staff|payroll|personnel)( ?({_NUMBERED}))?", name
    )
    is_public = re.fullmatch(_PUBLIC, name) or _mostly(sample, _PERSONAL_CELL)
    return bool(is_named and not is_public) and _mostly(sample, r"\S*\d\S*")


def names_things(name: object) -> bool:
    """Such as “school id”, but not “school pupil id”."""
    words = _words(name)
    return bool(re.search(_THING, words)) and not re.fullmatch(f"{_NAME}|{_PERSONAL}", words)


def names_a_lasting_fact(name: object) -> bool:
    """Such as a date of birth or of hiring."""
    return bool(re.search(_LASTING, _words(name)))


def is_shared_name(cells: pd.Series) -> bool:
    """Such as a first name, which is personal but does not tell one person from another."""
    name = _words(cells.name)
    if re.fullmatch(rf"(.* )?({_NAME_PART})", name):
        return True
    return name in ("name", "nom", "nombre") and _mostly(cells.head(_SAMPLE), r"[A-Za-zÀ-ž'-]+")


def could_number_people(name: str, cells: pd.Series) -> bool:
    """Of whole numbers. A salary also stays with its person, so the groups alone cannot tell."""
    words = _words(name)
    is_named = re.fullmatch(rf"(.* )?({_NUMBERED})|{_PERSON}|{_PHONE}", words)
    is_long = _mostly(cells, r"\+?\d{6,}[1-9]\d?") and cells.str.len().nunique() == 1
    return bool(is_named or is_long)


def keeps_to_one_group(cells: pd.Series, groups: pd.DataFrame) -> bool:
    """Whether the rows of one value hardly ever differ, in one of the protected columns."""
    cells = cells[~cells.isin(placeholders(cells, groups))]
    for _, column in groups.reset_index(drop=True).items():
        labels = column[cells.index].dropna()
        earlier = labels.groupby(cells[labels.index]).shift().dropna()
        by_chance = len(earlier) * (1 - (labels.value_counts(normalize=True) ** 2).sum())
        switches = (earlier != labels[earlier.index]).sum()
        if by_chance >= _FEWEST_SWITCHES and switches <= _SWITCH_SHARE * by_chance:
            return True
    return False


def placeholders(cells: pd.Series, groups: pd.DataFrame) -> list[str]:
    """Values such as “unknown”, with far more rows than a person has, and of several groups."""
    counts, groups = cells.value_counts(), groups.reset_index(drop=True)
    common = counts.index[counts > max(0.02 * len(cells), 10 * counts.median())]
    return [v for v in common if (groups.loc[cells.index[cells == v]].nunique() > 1).all()]


def _could_be_people(cells: pd.Series) -> bool:
    count, sample = cells.nunique(), cells.iloc[:: len(cells) // _SAMPLE + 1]
    if count < FEWEST_UNNAMED or len(cells) > MOST_ROWS_EACH * count:
        return False
    if names_things(cells.name):
        return False
    if _mostly(sample, r"[-+]?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?"):
        return _mostly(sample, r"\+?\d+") and could_number_people(str(cells.name), sample)
    return True


def _could_be_keys(cells: pd.Series) -> bool:
    """“account” may also hold a balance, and “contact” a date."""
    if _mostly(cells, r"\d+"):
        numbers = pd.to_numeric(cells, errors="coerce").astype(float)
        is_counted_up = len(cells) > max(_FEWEST_COUNTED, (numbers.max() - numbers.min()) / 2)
        return bool(is_counted_up or cells.str.len().min() == cells.str.len().max() > 2)
    is_amount = _mostly(cells, r"[-+($€£]*[\d,]+(\.\d+)?\W*")
    return _mostly(cells, _SHORT) and not is_amount and not look_like_dates(cells).any()


def _are_full_names(cells: pd.Series) -> bool:
    if not _mostly(cells, r"[^\d\s]+(\s+[^\d\s]+){1,3}"):
        return False
    return bool(cells.str.contains(_GIVEN_NAME, case=False).mean() >= _KNOWN_NAMES_SHARE)


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return bool(cells.str.fullmatch(f"(?:{pattern})").mean() >= _MOSTLY)


def _words(name: object) -> str:
    """CustomerNo., customer_no and “Customer #” are all “customer no”."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", str(name)).replace("#", " no")
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)
    )
    return " ".join(re.findall(r"[^\W_]+", plain.lower()))
