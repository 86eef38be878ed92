"""Published files, fetched when they are missing from the data folder."""

import hashlib
import io
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import requests

from fairviz import progress
from fairviz.errors import FairvizError, explain
from fairviz.files import data_folder, write_bytes

_PAUSES = (0, 1, 3)  # seconds before each attempt
_PATIENCE = 15  # seconds of silence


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
        if not self.path.exists():
            content = self._from_any_address()
            try:
                write_bytes(self.path, content)
            except OSError as error:
                raise self._failure(f"it could not be saved ({explain(error)})") from error
        return self.path

    def _from_any_address(self) -> bytes:
        failures = []
        for pause in _PAUSES:
            time.sleep(pause)
            for url in filter(None, (self.url, self.mirror)):
                progress.report(0, f"Downloading {self.name}")
                try:
                    return self._download(url)
                except DownloadError as failure:
                    failures.append(failure)
        raise failures[0]

    def _download(self, url: str) -> bytes:
        try:
            received = self._receive(url)
            is_zipped = url.endswith(".zip")
            content = (
                zipfile.ZipFile(received).read(self.name) if is_zipped else received.getvalue()
            )
        except requests.HTTPError as error:
            raise self._failure(f"the server answered {error}") from error
        except requests.RequestException as error:
            raise self._failure("the connection failed, hung or broke off") from error
        except (zipfile.BadZipFile, KeyError) as error:
            raise self._failure("the archive is damaged") from error
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise self._failure("its checksum is wrong, so it was cut short or has changed")
        return content

    def _receive(self, url: str) -> io.BytesIO:
        received = io.BytesIO()
        with requests.get(url, stream=True, timeout=_PATIENCE) as response:
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            for chunk in response.iter_content(1 << 16):
                received.write(chunk)
                fraction = min(1.0, received.tell() / size) if size else 0.0
                progress.report(fraction, f"Downloading {self.name}")
        return received

    def _failure(self, cause: str) -> DownloadError:
        return DownloadError(f"Could not download {self.name}: {cause}. {self.instructions}")
