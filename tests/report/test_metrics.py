from fairviz.pipeline.choice import choose
from fairviz.report.account import Account
from fairviz.report.choice_report import choice_report
from fairviz.report.comparison import figures_table, in_plain_words
from fairviz.report.limits import figures_by_limit, limits_table
from fairviz.report.metrics import METRICS, Metric
from tests.samples import shared_run, small_spec


class Luck(Metric):
    key, title = "luck", "Good luck"

    def value(self, side):
        return 0.125 if side.is_censored else 0.25


def test_a_new_metric_appears_wherever_figures_are_given(tmp_path):
    run = shared_run(small_spec(tmp_path))
    choice = choose(run)
    METRICS.append(Luck())
    try:
        in_json = Account.of(choice).to_dict()
        assert (in_json["luck_uncensored"], in_json["luck"]) == (0.25, 0.125)
        assert set(figures_by_limit(choice)["luck"]) == {0.125}
        assert "12.5%" in list(limits_table(choice)["Good luck"])
        assert list(in_plain_words(figures_table([("A", run)]))["Good luck, in 100"]) == [12.5]
        assert "Good luck: 12.5%, from 25.0%." in choice_report(choice)
    finally:
        METRICS.pop()
