from fairviz.runs.choosing.account import Account
from fairviz.ui.shared.layout import next_step, page
from fairviz.ui.shared.run_choice import choose_result, judged, require_decoder, show_verdict
from fairviz.ui.views.digits import show_digits
from fairviz.ui.views.table import show_table

with page("Reconstructions", lead="What the data looks like after censoring."):
    run, point = choose_result()
    data = run.data()
    if data.kind == "text":
        message = "Censored texts are numbers, and cannot be turned back into words."
        next_step(message, "Topics", "See their topics instead")
    require_decoder(point)
    show_verdict(Account.of(run, point, judged(run, point)))
    if data.kind == "images":
        show_digits(run, point)
    else:
        show_table(run, point)
