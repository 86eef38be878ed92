"""Starting the app."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def app(
    port: Annotated[int | None, Option(help="By default 8501, or the next free one.")] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
) -> None:
    """Start the app, reachable from this computer only."""
    from streamlit.web.cli import main

    package = Path(__file__).parents[1]
    folder = package / "app" if (package / "app").is_dir() else package.parent  # wheel or checkout
    sys.argv = ["streamlit", "run", str(folder / "app.py")]
    if port:
        sys.argv.append(f"--server.port={port}")
    if not browser:
        sys.argv.append("--server.headless=true")
    main()
