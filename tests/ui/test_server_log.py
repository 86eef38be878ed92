import logging

import pytest
from starlette.websockets import WebSocketDisconnected

import fairviz.ui.shared.layout  # noqa: F401


@pytest.mark.parametrize(("error", "is_logged"), [(WebSocketDisconnected, False), (OSError, True)])
def test_a_browser_that_leaves_in_the_middle_of_a_page_is_no_crash(error, is_logged):
    record = logging.makeLogRecord({"exc_info": (error, error(), None)})
    assert bool(logging.getLogger("uvicorn.error").filter(record)) == is_logged
