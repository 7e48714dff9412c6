"""The motifs against those of other methods."""

from stormwall.report.content import Chapter
from stormwall.report.run import Run
from stormwall.report.words import count, number, p_value, with_interval

METRICS = {
    "signature_r2": "Marker scores read from the embedding (R²)",
    "recurrence_auc": "Recurrence across patients (AUC)",
    "motif_coherence": "Spatial coherence",
}


def chapter(run: Run) -> Chapter:
    result = Chapter(
        "compare",
        "Other methods",
        "The motifs against other methods",
        "The same sections were clustered by other methods and scored alike. The measures describe the "
        "clusterings: a higher score does not make one of them true.",
        ("compare",),
    )
    tests = run.rows("compare/tests.tsv", "metric")
    result.add_table(
        "stormwall's score minus each method's, over patients. The test is one-sided.",
        with_interval(tests[tests["metric"].isin(METRICS)], "ci_low", "ci_high"),
        "compare/tests.tsv",
        {
            "Measure": ("metric", METRICS.__getitem__),
            "Method": ("method", str),
            "Patients": ("patients", count),
            "Difference": ("difference", number),
            "95% interval": ("interval", str),
            "Adjusted p": ("p_holm", p_value),
        },
    )
    return result
