from fairviz.ui.shared.decision_choice import choose_decision
from fairviz.ui.shared.layout import page
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views import audit as audit_view
from fairviz.ui.views.maps import show_maps

with page("Audit", lead="What fresh attackers can still find, and what the hiding cost."):
    decision = choose_decision()
    show_verdict(decision)
    audit_view.show_headlines(decision)
    audit_view.show_adversaries(decision.account.before.audit, decision.report)
    audit_view.show_task(decision)
    run, point = decision.chosen.run, decision.chosen.point
    audit_view.show_classifiers(run, point)
    audit_view.show_noise_module(run, point)
    show_maps(run, point)
