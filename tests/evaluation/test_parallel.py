import threading
import time

import numpy as np
import pytest
import torch

import fairviz
from fairviz import progress
from fairviz.evaluation.parallel import side_by_side


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def endless():
    while True:
        progress.report(0.5)
        time.sleep(0.01)


def test_jobs_run_at_once_on_one_thread_each_and_keep_their_order():
    both = threading.Barrier(2, timeout=60)
    jobs = [lambda name=name: (name, both.wait() < 2, torch.get_num_threads()) for name in "ab"]
    assert side_by_side(jobs, [1, 2]) == [("a", True, 1), ("b", True, 1)]
    assert torch.get_num_threads() == 2


def test_a_failure_stops_the_other_jobs():
    with pytest.raises(ZeroDivisionError):
        side_by_side([endless, lambda: 1 / 0, endless], [1, 1, 1])


def test_cancelling_reaches_every_job():
    class Impatient(progress.Observer):
        def advance(self, fraction, message):
            if fraction > 0:
                raise progress.Cancelled

    with progress.watch(Impatient()), pytest.raises(progress.Cancelled):
        side_by_side([endless] * 3, [1, 1, 1])


def test_an_audit_is_the_same_with_one_thread():
    rng = np.random.default_rng(0)
    groups = rng.random(300) < 0.5
    codes = rng.normal(groups[:, None], size=(300, 3))
    together = fairviz.audit(codes, groups)
    torch.set_num_threads(1)
    assert together.leakage > 0.7
    assert fairviz.audit(codes, groups).contests == together.contests
