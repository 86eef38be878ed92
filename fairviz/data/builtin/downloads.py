"""Published files, fetched when they are missing from the data folder."""

import io
import zipfile
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from fairviz import progress
from fairviz.errors import FairvizError, explain
from fairviz.files import data_folder, write_bytes

_RETRIES = 2
_PATIENCE = 15  # seconds of silence

pooch.get_logger().setLevel("WARNING")  # we have a bar of our own


class DownloadError(FairvizError):
    """The message says how to put the file in place by hand."""


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str
    sha256: str  # of the file itself, also when the address is a zip archive that holds it
    mirror: str | None = None  # a second address

    @property
    def path(self) -> Path:
        return data_folder() / self.name

    @property
    def instructions(self) -> str:
        is_zipped = self.url.endswith(".zip")
        action = f"unzip {self.name} from it" if is_zipped else f"save it as {self.name}"
        return f"Download {self.url} and {action} in the folder {self.path.parent}"

    def fetch(self) -> Path:
        if self.path.exists():
            return self.path
        try:
            write_bytes(self.path, self._checked_content())
        except requests.HTTPError as error:
            raise self._failure(f"the server answered {error}") from error
        except requests.RequestException as error:
            raise self._failure("the connection failed, hung or broke off") from error
        except (zipfile.BadZipFile, KeyError) as error:
            raise self._failure("the archive is damaged") from error
        except ValueError as error:
            cause = "its checksum is wrong, so it was cut short or has changed"
            raise self._failure(cause) from error
        except OSError as error:
            raise self._failure(f"it could not be saved ({explain(error)})") from error
        return self.path

    def _checked_content(self) -> bytes:
        addresses = cycle(filter(None, [self.url, self.mirror]))  # the attempts take turns

        def download(url: str, destination: str, files: pooch.Pooch) -> None:
            Path(destination).write_bytes(self._content_at(next(addresses)))

        with TemporaryDirectory() as folder:
            files = pooch.Pooch(
                folder,
                base_url="",
                registry={self.name: self.sha256},
                urls={self.name: self.url},
                retry_if_failed=_RETRIES,
            )
            return Path(files.fetch(self.name, downloader=download)).read_bytes()

    def _content_at(self, url: str) -> bytes:
        """Out of any archive, since the checksum is of the file in it."""
        received, bar = io.BytesIO(), _Bar(f"Downloading {self.name}")
        bar.update(0)
        download = pooch.HTTPDownloader(bar, chunk_size=1 << 16, timeout=_PATIENCE)
        download(url, received, None)
        is_zipped = url.endswith(".zip")
        return zipfile.ZipFile(received).read(self.name) if is_zipped else received.getvalue()

    def _failure(self, cause: str) -> DownloadError:
        return DownloadError(f"Could not download {self.name}: {cause}. {self.instructions}")


@dataclass
class _Bar:
    """What pooch expects of a progress bar."""

    message: str
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        progress.report(min(1.0, self.received / self.total) if self.total else 0.0, self.message)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        pass
