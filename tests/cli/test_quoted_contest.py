from fairviz.cli.terminal import print_audit
from fairviz.evaluation.contests import Contest
from fairviz.evaluation.report import AuditReport


def test_the_rows_that_are_named_are_those_of_the_contest_that_is_quoted(capsys):
    shared = True, None, "sex", ["f", "m"]
    held_out = Contest("Trees", 437, *shared, [33, 33], [62, 63])
    known = Contest("Trees", 312, *shared, [116, 98], [193, 182], 1.0, True, 375)
    print_audit(AuditReport([held_out, known], 125, 0.5), "sex")
    said = capsys.readouterr().out
    assert "375 of the censor's training rows, and for each one it had learned from 312" in said
    assert "437" not in said
    print_audit(AuditReport([held_out], 125, 0.5), "sex")
    assert "125 rows, and for each one it had learned from 437" in capsys.readouterr().out
