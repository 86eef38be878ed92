"""The run store: one folder per run, of JSON, Parquet and safetensors files, and no pickles.

`run.json` holds the format and the spec, `state.json` the status, `points/` each fit with its
model and slider, `exports/` the prepared downloads, and `key` the secret of the draws.

Files are written whole and then renamed. The process that creates a run holds a lock on it, and
an unfinished run with no lock reads as interrupted, so servers and commands can share a folder.
"""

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
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from fairviz.errors import FairvizError, InputError, explain
from fairviz.files import (
    home_folder,
    private_folder,
    read_json,
    remove_stale_drafts,
    write_json,
)
from fairviz.model.keys import keep_key, own_key
from fairviz.progress import Meter
from fairviz.records import parse
from fairviz.store import legacy
from fairviz.store.figures import DataSummary
from fairviz.store.record import Record, versions
from fairviz.store.spec import RunSpec

FORMAT = 4
QUEUED, RUNNING, DONE = "queued", "running", "done"
CANCELLED, FAILED, INTERRUPTED, DAMAGED = "cancelled", "failed", "interrupted", "damaged"
LIVE = (QUEUED, RUNNING)

Content = TypeVar("Content")
_Instant: Any = Annotated[datetime, msgspec.Meta(tz=True)]

_MOST_NAMED = 3


class DamagedRunError(FairvizError):
    """A file of a run is missing or unreadable."""


@dataclass(frozen=True)
class State:
    status: str
    error: str | None = None
    device: str | None = None
    seconds: float | None = None
    chosen: int | None = None  # the number of the fit that is the run's result


@dataclass(frozen=True)
class FirstLook:
    attribute: str
    leakage: float
    columns: dict[str, float]  # the leakage of each alone, if it surely tells; the worst first

    @property
    def text(self) -> str:
        text = (
            f"Before censoring, a quick attacker guesses {self.attribute} right about "
            f"{self.leakage * 100:.0f} times in 100."
        )
        named = [f"“{name}” ({leak * 100:.0f})" for name, leak in self.columns.items()]
        if not named:
            return text
        return f"{text} Most is given away by {', '.join(named[:_MOST_NAMED])}."


@dataclass(frozen=True)
class _Header:
    format: int
    versions: dict[str, str]
    created: str
    spec: RunSpec


# How runs ended when the disk would not take even that. After a restart they are "interrupted".
_UNSAVED: dict[Path, State] = {}


class Run(Record):
    """A handle on a run's folder. The process that creates a run locks it until it ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(self.folder / "lock", thread_local=False)

    @classmethod
    def create(cls, spec: RunSpec, name: str, key: bytes | None = None) -> "Run":
        """Without a key, it takes the one that is kept for the user."""
        now = datetime.now(UTC)
        remove_stale_drafts(home_folder(), "**/")
        run = cls(private_folder("runs") / f"{now:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}")
        run.folder.mkdir(parents=True)
        try:
            run._lock.acquire()
            run.rename(name.strip() or run.id)
            if key:
                keep_key(run.key_path, key)
            run.write_record("state", State(QUEUED))
            run.write_record("run", _Header(FORMAT, versions(), now.isoformat(), spec))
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
            return self._get("run.json", lambda path: parse(read_json(path)["created"], _Instant))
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

    def first_look(self) -> FirstLook | None:
        return self.record("first-look", FirstLook) if self.has("first-look.json") else None

    def write_first_look(self, look: FirstLook) -> None:
        self.write_record("first-look", look)

    def history(self) -> dict[str, list[Any]]:
        """Rows of `epochs` and `audits`."""
        stored = self.has("history.json") and self.record("history", dict[str, list[Any]])
        return {"epochs": [], "audits": []} | (stored or {})

    def data(self) -> DataSummary:
        data = super().data()
        if self.has("favourable.json"):
            return replace(data, favourable=self.record("favourable", str))
        return data

    def set_favourable(self, outcome: str) -> None:
        """The user's word, given after the run."""
        self.write_record("favourable", outcome)

    def chosen_number(self) -> int | None:
        return self._stored_state().chosen

    def set_chosen(self, number: int) -> None:
        self.update(chosen=number)

    @property
    def holds_release(self) -> bool:
        return legacy.holds_release(self._header().format)

    @property
    def scores_every_row(self) -> bool:
        return legacy.scores_every_row(self._header().format)

    def key(self) -> bytes:
        return keep_key(self.key_path, own_key(self.data().fingerprint))

    @property
    def key_path(self) -> Path:
        return self.folder / "key"

    def record(self, name: str, kind: type[Content]) -> Content:
        found: Content = legacy.upgraded_record(self, name, super().record(name, kind))
        return found

    def has(self, file: str) -> bool:
        return (self.folder / file).exists()

    def files(self, pattern: str) -> list[str]:
        return [path.relative_to(self.folder).as_posix() for path in self.folder.glob(pattern)]

    def _put(self, file: str, content: Content, write: Callable[[Path, Content], None]) -> None:
        write(self.folder / file, content)

    def _header(self) -> _Header:
        def read(path: Path) -> _Header:
            stored = read_json(path)
            if stored["format"] > FORMAT:
                raise DamagedRunError("This run was made by a newer fairviz. Upgrade to open it.")
            return parse(stored, _Header)

        return self._get("run.json", read)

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

    def _get(
        self, file: str, read: Callable[[Path], Content], *, is_large: bool = False
    ) -> Content:
        if is_large:
            found: Content = self._get(file, lambda p: _cached(read, p, p.stat().st_mtime_ns))
            return found
        try:
            return read(self.folder / file)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            cause = explain(error) if isinstance(error, OSError) else str(error)
            raise DamagedRunError(f"The run's file {file} cannot be read ({cause}).") from error


@lru_cache(maxsize=16)
def _cached(read: Callable[[Path], Any], path: Path, written: int) -> Any:
    return read(path)


def _runs_folder() -> Path:
    return home_folder() / "runs"


def list_runs() -> list[Run]:
    """Newest first."""
    runs = [Run(path.parent) for path in _runs_folder().glob("*/run.json")]
    return sorted(runs, key=lambda run: run.created, reverse=True)


def stored(record: Record) -> Run:
    """For pages, whose records all come from the store."""
    assert isinstance(record, Run)
    return record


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
            if run.state.status == DONE and run.is_current and run.baseline() and run.fits():
                done[run.spec.key] = run
    return [done.get(spec.key) for spec in specs]
