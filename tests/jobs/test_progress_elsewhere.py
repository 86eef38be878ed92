from concurrent.futures import Future

from fairviz import progress
from fairviz.data.dataset import DataSpec
from fairviz.jobs import workers
from fairviz.store.spec import RunSpec


def test_the_bar_follows_a_fit_that_another_process_makes(tmp_path):
    spec, future, gauge = RunSpec(DataSpec("loans")), Future(), workers._Gauge(tmp_path / "0")
    elsewhere, seen = workers._Transcript(gauge), []

    class Bar(progress.Observer):
        def advance(self, fraction, message):
            seen.append(fraction)
            elsewhere.advance(0.4, "")
            elsewhere.advance(0.1, "")
            if fraction:
                future.set_result(([], elsewhere))

    with progress.watch(Bar()):
        workers._awaiting({spec.key: future}, {spec.key: gauge})(spec, None)
    assert seen == [0, 0.4]


def test_a_meter_that_cannot_estimate_gives_no_time(monkeypatch):
    meters = progress.Meter(), progress.Meter(can_estimate=False)
    for now, fraction in ((0, 0.0), (10, 0.5)):
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        for meter in meters:
            meter.update(fraction, "Working")
    assert [meter.text for meter in meters] == ["Working · about 10 seconds left", "Working"]
