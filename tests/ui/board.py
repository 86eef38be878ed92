"""The Threshold page's board, which `AppTest` receives but does not draw."""

import json


def on_board(app):
    """Its content at the position where it opens, as text."""
    parts = []
    for component in app.get("bidi_component"):
        data = json.loads(component.proto.json)
        content = data["content"]
        position = content["positions"][data["start"]]
        parts += [position, content["scenes"][position["scene"]]]
        parts += [content[name] for name in ("presets", "people", "examples")]
    return json.dumps(parts, ensure_ascii=False) if parts else ""
