from snakemake import __version__ as snakemake_version

from stormwall.figures.papers import paper_figures

PAPER_FIGURES = paper_figures(PANELS)


def panel_files(panels, suffix):
    return [f"results/figures/{name}.{suffix}" for name in panels]


def report_sources():
    """What the report may read: this run's results, and nothing left over from another config."""
    analyses = [
        target for target in TARGETS if target not in {*OPT_IN, "check", "exports", "figures", "report"}
    ]
    files = [str(file) for target in analyses for file in OUTPUTS[target]]
    files += panel_files(PANELS, "png") + panel_files(PANELS, "tsv")
    if SAMPLES:
        files += [*LABEL_TABLES, "results/motifs/sections.tsv", "results/atlas/role_evidence.tsv"]
        files += expand("results/{table}/{sample}.parquet", table=["cells", "cell_types"], sample=SAMPLES)
        files += expand("results/barrier/cells/{sample}.parquet", sample=TUMORS)
        files += expand("results/motifs/{tissue}/summary.tsv", tissue=TRAINED)
        files += expand("results/atlas/stain/{sample}.png", sample=STAINED)
        files += expand("results/histology/alignment/{sample}.tsv", sample=STAINED)
    if DECONVOLVED:
        files += ["results/mixtures/summary.tsv", "results/subspots/enrichment_tests.tsv"]
    return sorted(set(files))
