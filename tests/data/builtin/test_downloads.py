import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fairviz import progress
from fairviz.data.builtin import downloads
from fairviz.data.builtin.downloads import DownloadError, RemoteFile

CONTENT = b"a,b\n1,2\n" * 30_000
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/hanging" or (self.path == "/flaky" and len(self.server.asked) == 1):
            self.rfile.read()  # until the client gives up
            return
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as file:
            file.writestr("table.csv", CONTENT)
        body = {"/all.zip": archive.getvalue(), "/changed": b"other"}.get(self.path, CONTENT)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/truncated" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def remote(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "_RETRIES", 1)
    monkeypatch.setattr(downloads, "_PATIENCE", 1)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda path: RemoteFile(
            "table.csv", f"http://127.0.0.1:{server.server_port}/{path}", DIGEST
        )
        server.shutdown()


@pytest.mark.parametrize("path", ["table.csv", "all.zip"])
def test_downloads_once_with_progress(remote, path):
    fractions, observer = [], progress.Observer()
    observer.advance = lambda fraction, message: fractions.append(fraction)
    with progress.watch(observer):
        assert remote(path).fetch().read_bytes() == CONTENT
    assert 0 < fractions[1] < fractions[-1] == 1
    assert remote("gone").fetch().exists()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("gone", "404"), ("changed", "checksum"), ("truncated", "broke off"), ("hanging", "hung")],
)
def test_a_failure_leaves_nothing_and_says_where_the_file_goes(remote, tmp_path, path, cause):
    with pytest.raises(DownloadError, match=cause) as failure:
        remote(path).fetch()
    assert f"save it as table.csv in the folder {tmp_path / 'data'}" in str(failure.value)
    assert not list(tmp_path.glob("data/*"))


def test_a_download_is_tried_again(remote):
    assert remote("flaky").fetch().read_bytes() == CONTENT


def test_a_download_falls_back_on_its_second_address(remote):
    assert replace(remote("gone"), mirror=remote("all.zip").url).fetch().read_bytes() == CONTENT
