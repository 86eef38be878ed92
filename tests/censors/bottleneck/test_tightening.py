"""The search for the least noise, against an audit whose answers are known."""

from types import SimpleNamespace

import pytest

from fairviz.censors.bottleneck.code import Code
from fairviz.censors.bottleneck.families import tighten
from fairviz.censors.shared.search import Goal


def searched(leak_at):
    """The noise that is chosen, and each one that was tried."""
    tried = []

    def audit(code):
        tried.append(code.noise)
        leak = leak_at(code.noise)
        return SimpleNamespace(leakage=leak, lowest_met=leak + 0.04)

    code, report = tighten(Code(None, None, 1.0), audit, Goal(threshold=0.62, aim=0.56))
    assert report.leakage == leak_at(code.noise)
    return code.noise, tried


@pytest.mark.parametrize("edge", [0.45, 1.7, 2.3, 4.5, 7, 15, 40])
def test_beyond_a_cliff_the_search_comes_back_to_its_edge(edge):
    noise, tried = searched(lambda noise: 0.585 if noise < edge else 0.51)
    assert edge <= noise <= 1.5 * edge
    assert len(tried) == len(set(tried)) <= 8


def test_a_code_that_is_near_the_aim_is_audited_once():
    assert searched(lambda noise: 0.55) == (1, [1])


def test_if_no_noise_is_enough_the_nearest_miss_is_kept():
    noise, tried = searched(lambda noise: 0.6 + abs(noise - 4) / 10_000)
    assert noise == min(tried, key=lambda each: abs(each - 4))
