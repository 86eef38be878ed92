"""The app in a process of its own, on a free loopback port."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-quic", "--disable-component-update"]
STREAMLIT = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")


class Server:
    def __init__(self, command=STREAMLIT, port_flag="--server.port", cwd=ROOT, env=None, port=0):
        with socket.create_server(("127.0.0.1", port)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, port_flag, str(self.port)],
            cwd=cwd,
            env=env,
            stdout=self._log,
            stderr=self._log,
        )

    def __enter__(self):
        while True:
            assert self.process.poll() is None, self.output()
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.05)

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()

    def output(self):
        self._log.seek(0)
        return self._log.read()
