"""The device that this computer's user prefers. Pages read it without loading torch."""

import os
from contextlib import suppress

from fairviz.files import home_folder, read_json, write_json

VARIABLE = "FAIRVIZ_DEVICE"


def preferred_device() -> str:
    """By the environment, or else as last set in the app."""
    stored = "auto"
    with suppress(OSError, ValueError):
        stored = str(read_json(home_folder() / "device.json"))
    return os.environ.get(VARIABLE, "").strip().lower() or stored


def prefer_device(name: str) -> None:
    write_json(home_folder() / "device.json", name)
