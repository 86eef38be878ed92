"""What a run measured, wherever it is held."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, is_dataclass, replace
from fnmatch import fnmatch
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from fairviz import __version__
from fairviz.data.encoding import Encoding
from fairviz.files import read_json, replacing, write_bytes, write_json
from fairviz.groups import Groups
from fairviz.records import parse
from fairviz.store.figures import Analysis, DataSummary, Figures, Fit, Slider
from fairviz.store.spec import RunSpec

if TYPE_CHECKING:
    from fairviz.model.model import Model

Content = TypeVar("Content")

_LIBRARIES = ("torch", "scikit-learn", "numpy", "pandas", "scipy", "concept-erasure")
_PRESENTATION = ("ui", "cli", "app")  # folders that decide no stored figure


class Record(ABC):
    """Its parts are known by the names of their files. Never change what it returns."""

    id: str

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def spec(self) -> RunSpec: ...

    @property
    @abstractmethod
    def versions(self) -> dict[str, str]: ...

    @property
    def holds_release(self) -> bool:
        """Whether its figures are of the very rows that are handed over."""
        return True

    @property
    def scores_every_row(self) -> bool:
        """Whether its figures are of all its rows. No pick may go by the test rows alone."""
        return True

    @abstractmethod
    def key(self) -> bytes:
        """The secret that its release is drawn from."""

    @abstractmethod
    def chosen_number(self) -> int | None:
        """Of the fit that it set out to make."""

    @abstractmethod
    def set_chosen(self, number: int) -> None: ...

    @abstractmethod
    def has(self, file: str) -> bool: ...

    @abstractmethod
    def files(self, pattern: str) -> list[str]: ...

    @abstractmethod
    def _get(
        self, file: str, read: Callable[[Path], Content], *, is_large: bool = False
    ) -> Content:
        """A large file is read only once, since a slider needs it at every move."""

    @abstractmethod
    def _put(self, file: str, content: Content, write: Callable[[Path, Content], None]) -> None: ...

    def data(self) -> DataSummary:
        return self.record("data", DataSummary)

    def encoding(self) -> Encoding:
        return Encoding.from_list(self.record("encoding", list[dict[str, Any]]))

    def baseline(self) -> Figures:
        """The figures with the protected column merely dropped."""
        return self.record("baseline", Figures)

    def fit_numbers(self) -> list[int]:
        stems = (PurePosixPath(file).stem for file in self.files("points/*.json"))
        return sorted(int(stem) for stem in stems if stem.isdigit())

    def fits(self) -> list[Fit]:
        return [self.fit(number) for number in self.fit_numbers()]

    def fit(self, number: int) -> Fit:
        name = f"points/{number}"
        return replace(self.record(name, Fit), has_slider=self.has(f"{name}-slider.json"))

    def slider(self, number: int) -> Slider:
        return self._get(f"points/{number}-slider.json", _read_slider, is_large=True)

    def analysis(self, number: int) -> Analysis | None:
        file = f"points/{number}-analysis.json"
        return self._get(file, _read_analysis, is_large=True) if self.has(file) else None

    def model(self, number: int) -> "Model":
        from fairviz.store.model_file import load  # loads torch

        return self._get(f"points/{number}-model.safetensors", load)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """`test`, `baseline`, or `points/N`."""
        return dict(self._get(f"{name}.safetensors", load_file, is_large=True))

    def test_groups(self) -> Groups:
        test, data = self.arrays("test"), self.data()
        categories = pd.DataFrame({data.attribute: data.group_names})
        return Groups(test["groups"], categories, test.get("units"))

    def sample(self, name: str = "sample") -> pd.DataFrame:
        """The first test rows in their own units. Images have none."""
        return self._get(f"{name}.parquet", pd.read_parquet, is_large=True).copy(deep=False)

    def record(self, name: str, kind: type[Content]) -> Content:
        """A document, checked against its type."""
        return self._get(f"{name}.json", lambda path: parse(read_json(path), kind))

    def write_record(self, name: str, content: Any) -> None:
        self._put(f"{name}.json", content, _write_record)

    def write_arrays(self, name: str, arrays: dict[str, np.ndarray]) -> None:
        self._put(f"{name}.safetensors", arrays, _write_arrays)

    def write_sample(self, table: pd.DataFrame, name: str = "sample") -> None:
        self._put(f"{name}.parquet", table.reset_index(drop=True), _write_table)

    def write_model(self, number: int, model: "Model") -> None:
        from fairviz.store.model_file import to_bytes

        file = f"points/{number}-model.safetensors"
        self._put(file, model, lambda path, content: write_bytes(path, to_bytes(content)))


class MemoryRecord(Record):
    """For `hide`, which stores no run."""

    id = "not stored"

    def __init__(self, spec: RunSpec, key: bytes) -> None:
        self._spec, self._key = spec, key
        self._chosen: int | None = None
        self._parts: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return "fairviz.hide"

    @property
    def spec(self) -> RunSpec:
        return self._spec

    @property
    def versions(self) -> dict[str, str]:
        return versions()

    def key(self) -> bytes:
        return self._key

    def chosen_number(self) -> int | None:
        return self._chosen

    def set_chosen(self, number: int) -> None:
        self._chosen = number

    def has(self, file: str) -> bool:
        return file in self._parts

    def files(self, pattern: str) -> list[str]:
        return [file for file in self._parts if fnmatch(file, pattern)]

    def _get(
        self, file: str, read: Callable[[Path], Content], *, is_large: bool = False
    ) -> Content:
        found: Content = self._parts[file]
        return found

    def _put(self, file: str, content: Content, write: Callable[[Path, Content], None]) -> None:
        self._parts[file] = content


def _read_slider(path: Path) -> Slider:
    return parse(read_json(path), Slider)


def _read_analysis(path: Path) -> Analysis:
    return parse(read_json(path), Analysis)


def _write_record(path: Path, content: Any) -> None:
    is_record = is_dataclass(content) and not isinstance(content, type)
    write_json(path, asdict(content) if is_record else content)


def _write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    write_bytes(path, save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))


def _write_table(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as draft:
        table.to_parquet(draft, index=False)


@cache
def versions() -> dict[str, str]:
    """Of everything that a run's figures depend on."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in _PRESENTATION:
            digest.update(path.read_bytes())
    ours = {"fairviz": __version__, "fairviz source": digest.hexdigest()[:12]}
    return ours | {name: version(name) for name in _LIBRARIES}
