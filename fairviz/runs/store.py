"""The run store: one folder per run, of JSON, Parquet and safetensors files."""

import shutil
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fairviz.errors import FairvizError, InputError, explain
from fairviz.evaluation.curve import STRENGTHS
from fairviz.files import (
    home_folder,
    private_folder,
    read_json,
    remove_stale_drafts,
    replacing,
    write_bytes,
    write_json,
)
from fairviz.groups import Groups
from fairviz.progress import Meter
from fairviz.records import parse
from fairviz.runs import migrations
from fairviz.runs.provenance import versions
from fairviz.runs.results import DataSummary, Figures, Point
from fairviz.runs.slider import Slider, arrays_at
from fairviz.runs.spec import RunSpec

FORMAT = 2
QUEUED, RUNNING, DONE = "queued", "running", "done"
CANCELLED, FAILED, INTERRUPTED, DAMAGED = "cancelled", "failed", "interrupted", "damaged"
LIVE = (QUEUED, RUNNING)

Content = TypeVar("Content")
_Instant: Any = Annotated[datetime, msgspec.Meta(tz=True)]


class DamagedRunError(FairvizError):
    """A file of a run is missing or unreadable."""


@dataclass(frozen=True)
class State:
    status: str
    error: str | None = None
    device: str | None = None
    seconds: float | None = None
    chosen: int | None = None  # the number of the point that is the run's result


@dataclass(frozen=True)
class _Header:
    format: int
    versions: dict[str, str]
    created: str
    spec: RunSpec


# How runs ended when the disk would not take even that. After a restart they are "interrupted".
_UNSAVED: dict[Path, State] = {}


class Run:
    """A handle on a run's folder. The process that creates a run locks it until it ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock", thread_local=False)

    @classmethod
    def create(cls, spec: RunSpec, name: str) -> "Run":
        now = datetime.now(UTC)
        remove_stale_drafts(home_folder(), "**/")
        run = cls(private_folder("runs") / f"{now:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}")
        run.folder.mkdir(parents=True)
        try:
            run._lock.acquire()
            run.rename(name.strip() or run.id)
            run.write_document("state", asdict(State(QUEUED)))
            run.write_document("run", asdict(_Header(FORMAT, versions(), now.isoformat(), spec)))
        except OSError:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise
        return run

    @property
    def spec(self) -> RunSpec:
        return self._header().spec

    @property
    def versions(self) -> dict[str, str]:
        return self._header().versions

    @property
    def is_current(self) -> bool:
        """Whether this very code made it, and so would make it again."""
        return self.versions == versions()

    @cached_property
    def created(self) -> datetime:
        with suppress(DamagedRunError):
            return self._read("run.json", lambda path: parse(read_json(path)["created"], _Instant))
        return datetime.fromtimestamp(0, UTC)

    @property
    def name(self) -> str:
        with suppress(DamagedRunError):
            return self.record("name", str)
        return self.id

    def rename(self, name: str) -> None:
        if not name.strip():
            raise InputError("A run's name cannot be blank.")
        write_json(self.folder / "name.json", " ".join(name.split()))

    @property
    def state(self) -> State:
        if self.folder in _UNSAVED:
            return _UNSAVED[self.folder]
        try:
            _ = self.spec
            state = self._stored_state()
            if state.status in LIVE and not self._is_owned():
                state = self._stored_state()  # it may have ended in between
                return replace(state, status=INTERRUPTED) if state.status in LIVE else state
        except DamagedRunError as error:
            return State(DAMAGED, str(error))
        return state

    def update(self, **changes: Any) -> None:
        write_json(self.folder / "state.json", asdict(replace(self._stored_state(), **changes)))

    def end(self, status: str, **changes: Any) -> None:
        try:
            self.update(status=status, **changes)
        except OSError as error:
            _UNSAVED[self.folder] = State(FAILED, changes.get("error") or explain(error))
        finally:
            self._lock.release()

    def request_cancel(self) -> None:
        """Works from any process."""
        (self.folder / "cancel").touch()

    @property
    def cancel_requested(self) -> bool:
        return (self.folder / "cancel").exists()

    def delete(self) -> None:
        if self.state.status in LIVE:
            raise FairvizError("This run is still going. Cancel it first.")
        shutil.rmtree(self.folder)

    def meter(self) -> Meter:
        with suppress(DamagedRunError):
            return Meter(*self.record("progress", tuple[float, str, float | None]))
        return Meter()

    def write_meter(self, meter: Meter) -> None:
        write_json(
            self.folder / "progress.json", [meter.fraction, meter.message, meter.seconds_left]
        )

    def history(self) -> dict[str, list[Any]]:
        """Rows of `epochs` and `audits`."""
        stored = self.has("history.json") and self.record("history", dict[str, list[Any]])
        return {"epochs": [], "audits": []} | (stored or {})

    def data(self) -> DataSummary:
        return self.record("data", DataSummary)

    def baseline(self) -> Figures:
        """The test figures with the protected column merely dropped."""
        return self._up_to_date(self.record("baseline", Figures), "baseline")

    def point_numbers(self) -> list[int]:
        stems = (path.stem for path in self.folder.glob("points/*.json"))
        return sorted(int(stem) for stem in stems if stem.isdigit())

    def points(self) -> list[Point]:
        return [self.point(number) for number in self.point_numbers()]

    def point(self, number: int) -> Point:
        point = self.record(f"points/{number}", Point)
        return replace(point, test=self._up_to_date(point.test, f"points/{number}"))

    def slider(self, number: int) -> Slider:
        """Of a point that has a `step`."""
        return self._read_once(f"points/{number}-slider.json", _read_slider)

    def result(self) -> Point:
        """The point that a finished run kept."""
        return self.point(self._stored_state().chosen or 0)

    def model_path(self, number: int) -> Path:
        return self.folder / f"points/{number}-model.safetensors"

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """`test`, `baseline`, or `points/N`."""
        return dict(self._read_once(f"{name}.safetensors", load_file))

    def test_groups(self) -> Groups:
        test, data = self.arrays("test"), self.data()
        levels = pd.DataFrame({data.attribute: data.group_names})
        return Groups(test["groups"], levels, test.get("units"))

    def arrays_of(self, point: Point) -> dict[str, np.ndarray]:
        stored = self.arrays(f"points/{point.number}")
        return stored if point.step is None else arrays_at(stored, point.step)

    def write_arrays(self, name: str, arrays: dict[str, np.ndarray]) -> None:
        content = save({key: np.ascontiguousarray(array) for key, array in arrays.items()})
        write_bytes(self.folder / f"{name}.safetensors", content)

    def sample(self, name: str = "sample") -> pd.DataFrame:
        """The first test rows in their own units. Images have none."""
        return self._read_once(f"{name}.parquet", pd.read_parquet).copy(deep=False)

    def sample_of(self, point: Point) -> pd.DataFrame:
        """The same rows, as a censor that returns the table releases them."""
        after = self.sample(f"points/{point.number}")
        if point.step is None:
            return after
        levels = self.arrays(f"points/{point.number}")["levels"][: len(after)]
        is_changed = levels < STRENGTHS[point.step]
        return pd.concat([after[is_changed], self.sample()[list(after)][~is_changed]]).sort_index()

    def write_sample(self, table: pd.DataFrame, name: str = "sample") -> None:
        with replacing(self.folder / f"{name}.parquet") as draft:
            table.to_parquet(draft, index=False)

    @property
    def key_path(self) -> Path:
        return self.folder / "key"

    def document(self, name: str) -> Any:
        return self._read(f"{name}.json", read_json)

    def record(self, name: str, kind: type[Content]) -> Content:
        """A document, checked against its type."""
        return self._read(f"{name}.json", lambda path: parse(read_json(path), kind))

    def write_document(self, name: str, content: Any) -> None:
        write_json(self.folder / f"{name}.json", content)

    def has(self, file: str) -> bool:
        return (self.folder / file).exists()

    def _header(self) -> _Header:
        def read(path: Path) -> _Header:
            stored = read_json(path)
            if stored["format"] > FORMAT:
                raise DamagedRunError("This run was made by a newer fairviz. Upgrade to open it.")
            return parse(stored, _Header)

        return self._read("run.json", read)

    def _up_to_date(self, figures: Figures, name: str) -> Figures:
        if not migrations.lacks_decisions(figures):
            return figures
        scores, groups = self.arrays(name)["scores"], self.arrays("test")["groups"]
        return migrations.with_decisions(figures, scores, groups, self.data())

    def _stored_state(self) -> State:
        return self.record("state", State)

    def _is_owned(self) -> bool:
        try:
            with FileLock(self.folder / "lock", blocking=False):
                return False
        except Timeout:
            return True
        except OSError:
            return False

    def _read_once(self, file: str, read: Callable[[Path], Content]) -> Content:
        """For the large files that a slider needs at every move. Never change the result."""
        found: Content = self._read(file, lambda path: _cached(read, path, path.stat().st_mtime_ns))
        return found

    def _read(self, file: str, read: Callable[[Path], Content]) -> Content:
        try:
            return read(self.folder / file)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            cause = explain(error) if isinstance(error, OSError) else str(error)
            raise DamagedRunError(f"The run's file {file} cannot be read ({cause}).") from error


@lru_cache(maxsize=16)
def _cached(read: Callable[[Path], Any], path: Path, written: int) -> Any:
    return read(path)


def _read_slider(path: Path) -> Slider:
    return parse(read_json(path), Slider)


def _runs_folder() -> Path:
    return home_folder() / "runs"


def list_runs() -> list[Run]:
    """Newest first."""
    runs = [Run(path.parent) for path in _runs_folder().glob("*/run.json")]
    return sorted(runs, key=lambda run: run.created, reverse=True)


def find_run(wanted: str) -> Run:
    """By its id, an end of its id, or its name."""
    runs = list_runs()
    found = [run for run in runs if wanted in (run.id, run.name)]
    found = found or [r for r in runs if r.id.startswith(wanted) or r.id.endswith(wanted)]
    if len(found) != 1:
        count = f"{len(found)} runs match" if found else "No run matches"
        raise InputError(f"{count} “{wanted}”. `fairviz runs` lists their ids.")
    return found[0]


def runs_on(fingerprint: str) -> list[Run]:
    """The readable runs that saw the very same rows and split."""
    found = []
    for run in list_runs():
        with suppress(DamagedRunError):
            if run.data().fingerprint == fingerprint and run.state.status != DAMAGED:
                found.append(run)
    return found


def runs_of(source: str) -> list[Run]:
    """The runs on one data set, whatever was hidden in it."""
    found = []
    for run in list_runs():
        with suppress(DamagedRunError):
            if run.spec.data.source == source:
                found.append(run)
    return found


def finished_runs(specs: Sequence[RunSpec], fingerprint: str | None = None) -> list[Run | None]:
    """For each spec, the newest finished run of it by this code, and on these rows if given."""
    done = {}
    for run in reversed(list_runs() if fingerprint is None else runs_on(fingerprint)):
        with suppress(DamagedRunError):
            if run.state.status == DONE and run.is_current and run.baseline() and run.points():
                done[run.spec.key] = run
    return [done.get(spec.key) for spec in specs]
