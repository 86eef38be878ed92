import fairviz.ui.libraries  # noqa: F401
from fairviz.ui.shared.layout import page
from fairviz.ui.views.reconstructions import show_reconstructions

with page("Reconstructions", lead="What the data looks like after censoring."):
    show_reconstructions()
