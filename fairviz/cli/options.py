"""The options that several commands share, and the check of their files before any work."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fairviz.errors import InputError

_FILE = "Reading the file"
_COLUMNS = "What the columns are for"


def _columns(help: str, metavar: str = "COL") -> object:
    return Option(metavar=metavar, help=f"{help} Repeatable.", rich_help_panel=_COLUMNS)


Source = Annotated[
    str,
    Argument(
        metavar="SOURCE",
        help="A CSV, TSV, Excel, Parquet, JSON Lines or NumPy file, a folder or zip of images, or "
        "a built-in set: mnist, imdb, adult, german, bank, compas, digits, loans, mortgages, "
        "hotels.",
    ),
]
Protected = Annotated[list[str] | None, _columns("A column to hide.")]
Target = Annotated[
    str | None,
    Option(metavar="COL", help="The outcome to stay useful for.", rich_help_panel=_COLUMNS),
]
Favourable = Annotated[
    str | None,
    Option(
        metavar="VALUE",
        help="The target's value that people want, or high or low for an amount. Approval rates "
        "are given only with it.",
        rich_help_panel=_COLUMNS,
    ),
]
Rate = Annotated[
    float | None,
    Option(
        metavar="R",
        help="The share of people approved, such as 0.3. By default, as many as have the "
        "favourable outcome.",
        rich_help_panel=_COLUMNS,
    ),
]
Text = Annotated[list[str] | None, _columns("Treat a column as free text.")]
Drop = Annotated[list[str] | None, _columns("Leave a column out.")]
Keep = Annotated[list[str] | None, _columns("Copy a column, uncensored, into the output.")]
Kind = Annotated[
    list[str] | None,
    _columns("Set a column's kind: number, category, date, time, text or identifier.", "COL=KIND"),
]
Cut = Annotated[
    list[str] | None,
    _columns("Cut a protected number or date here, not at its median.", "COL=30,50"),
]
Merge = Annotated[list[str] | None, _columns("Make one group of several.", "COL=A,B")]
SplitBy = Annotated[
    str | None,
    Option(metavar="COL", help="Keep rows that share it together.", rich_help_panel=_COLUMNS),
]
Id = Annotated[
    str | None,
    Option(
        "--id",
        metavar="COL",
        help="Names each row's person, who then always gets the same answer.",
        rich_help_panel=_COLUMNS,
    ),
]
Key = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Holds the secret behind the random draws. Training makes it if it is absent. By "
        "default, a key that is kept on this computer.",
    ),
]
Sheet = Annotated[str | None, Option(help="Of an Excel file.", rich_help_panel=_FILE)]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    Option(help="The decimal mark, where 1.234 is ambiguous.", rich_help_panel=_FILE),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    Option(help="The order, where 01/02/2024 is ambiguous.", rich_help_panel=_FILE),
]
NotMissing = Annotated[
    list[str] | None,
    Option(metavar="LABEL", help="A real label, such as NA. Repeatable.", rich_help_panel=_FILE),
]
Groups = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Holds the protected columns, row for row, or for images beside their file names.",
        rich_help_panel=_FILE,
    ),
]
TextModel = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The sentence model: multilingual, a sentence-transformers name, or a folder.",
        rich_help_panel=_FILE,
    ),
]
Threshold = Annotated[
    float | None,
    Option(metavar="T", help="The highest balanced accuracy allowed to an attacker, such as 0.6."),
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed trains the same censor.")]
Thorough = Annotated[bool, Option("--thorough", help="Add three slower attackers to the audit.")]
Codes = Annotated[bool, Option("--codes", help="Write the codes, not the censored table.")]
Shuffle = Annotated[
    bool | None,
    Option(
        "--shuffle/--keep-order",
        help="Write the rows in a random order. You are asked if their own gives the group away. "
        "Shuffled images also get new names.",
        show_default=False,
    ),
]
Shrink = Annotated[
    bool,
    Option(
        "--shrink",
        help="Accept that larger images come back small, at about 32 × 32 pixels at most.",
        rich_help_panel=_FILE,
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
OUTPUT_HELP = "A .csv, .xlsx, .parquet, .npy or .npz file. For images, a .zip or a new folder."
Output = Annotated[Path | None, Option(metavar="FILE", help=OUTPUT_HELP)]
Report = Annotated[Path | None, Option(metavar="FILE", help="Write a report, as one HTML file.")]
WithRows = Annotated[
    bool, Option("--with-rows", help="Put a few real rows or images in the report.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit the censors on this Dask cluster.")
]


def check_paths(inputs: list[Path | None], table: Path | None, *others: Path | None) -> None:
    """`table` and `others` are to be written."""
    from fairviz.data.reading.albums import is_album  # loads pandas
    from fairviz.data.writing.files import ALBUMS, FORMATS, check_destination
    from fairviz.pipeline.release import names_path

    has_images = any(path.exists() and is_album(path) for path in inputs if path)
    formats = (*ALBUMS, *FORMATS) if has_images else FORMATS
    taken = [path.resolve() for path in inputs if path]
    if table and table.name and has_images:
        others = (*others, names_path(table))
    for path, suffixes in ((table, formats), *((other, ()) for other in others)):
        if path:
            check_destination(path, suffixes)
            if path.resolve() in taken:
                raise InputError(f"Writing {path} would overwrite another file of this command.")
            taken.append(path.resolve())
