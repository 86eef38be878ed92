"""IMDb film reviews, with sentiment as the protected attribute."""

import numpy as np
import pandas as pd

from fairviz.data.builtin.downloads import RemoteFile
from fairviz.data.dataset import ALL_REVIEWS, Dataset, DataSpec
from fairviz.errors import InputError

FEWEST_REVIEWS = 5_000  # that the form offers; with fewer, the usual limit is seldom proven
_FEWEST_STORED = 200  # earlier forms offered these, and their runs must open
IMDB_FILE = RemoteFile(
    "imdb-train.parquet",
    "https://huggingface.co/datasets/stanfordnlp/imdb/resolve/"
    "e6281661ce1c48d982bc483cf8a173c1bbeb5d31/plain_text/train-00000-of-00001.parquet",
    "db47d16b5c297cc0dd625e519c81319c24c9149e70e8496de5475f6fa928342c",
)


def check_reviews(count: int, fewest: int = FEWEST_REVIEWS) -> None:
    if not fewest <= count <= ALL_REVIEWS:
        raise InputError(f"Got {count} reviews; expected {fewest:,} to {ALL_REVIEWS:,}.")


def load_imdb(spec: DataSpec) -> Dataset:
    check_reviews(spec.reviews, _FEWEST_STORED)
    table = pd.read_parquet(IMDB_FILE.path, columns=["text", "label"])
    # The file is sorted by label. One fixed order lets a larger sample reuse cached embeddings.
    order = np.random.default_rng(0).permutation(len(table))[: spec.reviews]
    table = table.iloc[order].reset_index(drop=True)
    return Dataset(
        "IMDb",
        "text",
        table["text"].str.replace(r"(\s*<br />)+\s*", " ", regex=True).to_frame("review"),
        table["label"].map({0: "negative", 1: "positive"}).to_frame("sentiment"),
        attribute="sentiment",
        text_columns=["review"],
    )
