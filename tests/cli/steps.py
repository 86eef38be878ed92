"""What a user does at the command line."""

import pandas as pd
from typer.testing import CliRunner

from fairviz.cli import commands


def run(line, status=0):
    result = CliRunner().invoke(commands, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def cells(path, separator=","):
    return pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
