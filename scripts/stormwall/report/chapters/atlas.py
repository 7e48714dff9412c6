"""The panels that describe the motifs side by side."""

from stormwall.report.content import Chapter
from stormwall.report.run import Run


def chapter(run: Run) -> Chapter:
    return Chapter(
        "atlas",
        "Atlas",
        "The motifs side by side",
        "How common each motif is, what it expresses, and which motifs lie together. Gene sets only "
        "summarise the markers: on a small gene panel their names can be far-fetched.",
        ("motifs", "atlas"),
    )
