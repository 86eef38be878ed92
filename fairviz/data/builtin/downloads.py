"""Published files, fetched when they are missing from the data folder."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import requests

from fairviz import progress
from fairviz.errors import FairvizError, explain
from fairviz.files import data_folder, write_bytes


class DownloadError(FairvizError):
    """The message says how to put the file in place by hand."""


@dataclass(frozen=True)
class RemoteFile:
    name: str
    url: str
    sha256: str  # of the file itself, also when the address is a zip archive that holds it

    @property
    def path(self) -> Path:
        return data_folder() / self.name

    @property
    def instructions(self) -> str:
        action = f"unzip {self.name} from it" if self._zipped else f"save it as {self.name}"
        return f"Download {self.url} and {action} in the folder {self.path.parent}"

    @property
    def _zipped(self) -> bool:
        return self.url.endswith(".zip")

    def fetch(self) -> Path:
        if not self.path.exists():
            try:
                write_bytes(self.path, self._download())
            except requests.HTTPError as error:
                raise self._failure(f"the server answered {error}") from error
            except requests.RequestException as error:
                raise self._failure("the connection failed or broke off") from error
            except (zipfile.BadZipFile, KeyError) as error:
                raise self._failure("the archive is damaged") from error
            except OSError as error:
                raise self._failure(f"it could not be saved ({explain(error)})") from error
        return self.path

    def _download(self) -> bytes:
        received = io.BytesIO()
        with requests.get(self.url, stream=True, timeout=20) as response:
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            for chunk in response.iter_content(1 << 16):
                received.write(chunk)
                fraction = min(1.0, received.tell() / size) if size else 0.0
                progress.report(fraction, f"Downloading {self.name}")
        content = zipfile.ZipFile(received).read(self.name) if self._zipped else received.getvalue()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise self._failure("its checksum is wrong, so it was cut short or has changed")
        return content

    def _failure(self, cause: str) -> DownloadError:
        return DownloadError(f"Could not download {self.name}: {cause}. {self.instructions}")
