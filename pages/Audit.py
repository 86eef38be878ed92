from fairviz.runs.choosing.account import Account
from fairviz.ui.shared.layout import page
from fairviz.ui.shared.run_choice import choose_result, judged, show_verdict
from fairviz.ui.views import audit as audit_view
from fairviz.ui.views.maps import show_maps

with page("Audit", lead="What fresh attackers can still find, and what the hiding cost."):
    run, point = choose_result()
    report = judged(run, point)
    show_verdict(Account.of(run, point, report))
    audit_view.show_headline(run, point)
    audit_view.show_adversaries(run.baseline().audit, report)
    audit_view.show_task(run, point)
    audit_view.show_classifiers(run, point)
    audit_view.show_noise_module(run, point)
    show_maps(run, point)
