from fairviz.ui.shared.decision_choice import choose_decision, require_decoder
from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.verdict import show_verdict
from fairviz.ui.views.images.page import show_images
from fairviz.ui.views.table import show_table

with page("Reconstructions", lead="What the data looks like after censoring."):
    decision = choose_decision()
    run, point = decision.chosen.run, decision.chosen.point
    show_verdict(decision)
    if decision.data.kind == "text":
        message = "Censored texts are numbers, and cannot be turned back into words."
        next_step(message, "Topics", "See their topics instead")
    require_decoder(point)
    if decision.data.kind == "images":
        show_images(decision)
    else:
        show_table(run, point)
