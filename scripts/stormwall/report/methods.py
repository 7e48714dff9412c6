"""The methods, in this run's own numbers."""

import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from itertools import chain
from typing import Any

from stormwall.report.chapters.survival import ENDPOINTS
from stormwall.report.run import Run
from stormwall.report.words import count, counted, listed

CITATIONS = [
    (
        "STORM: Yao et al., “Spatial Topology Reveals Biologically Distinct Recurrent Motifs in "
        "Colorectal Cancer”, bioRxiv (2026)."
    ),
    (
        "Cottrazm: Xun et al., “Reconstruction of the tumor spatial microenvironment along the "
        "malignant-boundary-nonmalignant axis”, Nature Communications (2023), doi:10.1038/s41467-023-36560-7."
    ),
    "Snakemake: Mölder et al., “Sustainable data analysis with Snakemake”, F1000Research 10, 33 (2021).",
]
PACKAGES = [
    "stormwall",
    "numpy",
    "scipy",
    "pandas",
    "anndata",
    "scikit-learn",
    "numba",
    "igraph",
    "torch",
    "torch-geometric",
    "timm",
    "statsmodels",
    "lifelines",
    "liana",
    "harmonypy",
    "matplotlib",
    "bokeh",
]


def paragraphs(run: Run) -> list[str]:
    parts = [chain(_cells(run), _labels(run)), _barrier(run), _histology(run), _survival(run), _spots(run)]
    opening = (
        "The analysis was run with stormwall, an independent implementation of STORM [1] and Cottrazm [2],"
        f" on Snakemake [3], with random seed {run.config['seed']}. Its manual lists where it departs from"
        " the papers."
    )
    return [opening, *filter(None, map(" ".join, parts))]


def _cells(run: Run) -> Iterator[str]:
    if not run.sections:
        return
    config = run.config
    graph, motifs = config["graph"], config["motifs"]
    if (run.rows("qc.tsv", "expression")["expression"] == "counts").any():
        yield f"Cells with under {config['qc']['min_counts']} counts were removed."
    factor = graph["max_edge_factor"]
    yield f"Each cell was joined to its {graph['neighbors']} nearest neighbours" + (
        f", except by edges over {factor:g} times the median distance to the last of them." if factor else "."
    )
    if motifs["labels"]:
        yield f"Motifs were taken from the column `{motifs['labels']}`."
    else:
        yield (
            f"A graph-attention variational autoencoder embedded each cell in {config['model']['latent']} "
            "dimensions, and k-means clustered the embeddings"
            + (" after correction for each section's batch." if motifs["batch_correction"] else ".")
        )
        domains = run.rows("motifs/domains.tsv", "tissue")["tissue"]
        for tissue, own in run.rows("motifs/motifs.tsv", "tissue").groupby("tissue", sort=False):
            origin = (
                "trained on these sections" if run.path(f"motifs/{tissue}/summary.tsv") else "a saved model"
            )
            yield (
                f"The {'tumour' if tissue == 'tumor' else tissue} sections have {counted(len(own), 'motif')}"
                f" and {counted((domains == tissue).sum(), 'domain')} (model {own['model_id'].iloc[0]},"
                f" {origin})."
            )
    permutations = count(config["enrichment"]["permutations"])
    yield f"Neighbourhood enrichment was measured against {permutations} permutations of the labels."


def _labels(run: Run) -> Iterator[str]:
    types = run.config["cell_types"]
    given = types["column"] or types["table"]
    if run.sections and given:
        yield "Cell types were given with the data."
    if (run.rows("qc.tsv", "expression")["expression"] == "none").all():
        return
    yield (
        "Marker genes were ranked by the Wilcoxon test. Roles not set in the config came from the marker"
        f" sets “{without_folders(run.config['markers'])}”."
    )
    if not given:
        yield (
            f"For cell types, up to {count(types['sampled_cells'])} cells were clustered and named from the "
            "same sets, and a classifier labelled the rest."
        )


def _barrier(run: Run) -> Iterator[str]:
    if run.rows("barrier/samples.tsv", "detour_mean").empty:
        return
    geometry = run.config["barrier"]["geometry"]
    yield (
        f"For the barrier ({listed(run.role('barrier'), 20)}), large sections were cut into"
        f" {geometry['grid']} × {geometry['grid']} tiles with a halo of {geometry['halo_um']:g} µm. The core"
        f" lay at least {counted(geometry['core_depth'], 'step')} inside the tumour's edge, or"
        f" {geometry['fallback_core_depth']} in tiles with too little such core. Each barrier cell added"
        f" {geometry['penalty']:g} to a path's cost."
    )
    if geometry["relocations"]:
        yield f"Each section was compared with {geometry['relocations']} relocations of its barrier."
    if len(run.rows("barrier/excess.tsv", "p")):
        yield "The excess was averaged per patient and tested by a one-sided t test."
    if len(tests := run.rows("cohort/tests.tsv", "p", "test")):
        yield (
            f"Groups were compared by patient ({listed(tests['test'].unique())}), with Benjamini-Hochberg q"
            " values."
        )


def _histology(run: Run) -> Iterator[str]:
    settings = run.config["histology"]
    if len(backbones := run.rows("histology/backbones.tsv", "backbone")):
        yield (
            f"H&E patches of {settings['window_um']:g} µm around the cells were split by"
            f" {settings['split']['by']} to train {listed(backbones['backbone'], 10)}; the model was chosen"
            " on the validation patches."
        )
    elif run.path("histology/slides.tsv"):
        yield f"Slides were mapped with the saved H&E model {without_folders(settings['model'])}."


def _survival(run: Run) -> Iterator[str]:
    settings = run.config["survival"]
    if run.path("survival/signatures.tsv") or run.path("survival/biomarkers.tsv"):
        adjusted = (
            f"adjusted for {listed(settings['covariates'], 20)}" if settings["covariates"] else "unadjusted"
        )
        yield (
            f"Scores were tested against {ENDPOINTS[settings['endpoint']]} by Cox models ({adjusted}) and by "
            "log-rank tests at the median."
        )
    if run.path("survival/signatures.tsv"):
        yield f"Gene signatures were scored by the method “{settings['score']}”."


def _spots(run: Run) -> Iterator[str]:
    if not run.spot_sections:
        return
    boundary = run.config["boundary"]
    route = (
        "by Cottrazm's route: copy-number groups against the most normal cluster, then layer-by-layer"
        " extrapolation"
        if boundary["method"] == "cottrazm"
        else "from expression, inferred copy number and host-cell markers, after a test for aneuploidy"
    )
    yield f"Visium spots with at least {boundary['qc']['min_genes']} genes were labelled {route}."
    if boundary["overrides"]:
        yield f"The config guided the call in {listed(map(str, boundary['overrides']), 20)}."
    if run.path("mixtures/summary.tsv"):
        is_dwls = run.config["deconvolution"]["method"] == "dwls"
        estimator = "dampened weighted least squares" if is_dwls else "a model of the counts"
        yield (
            f"Cell-type fractions were estimated by {estimator}, and each spot's counts split into sub-spots."
        )


def versions(run: Run) -> dict[str, str]:
    """Of the packages that the job writing the report can see."""
    found = {"Python": platform.python_version(), "snakemake": run.snakemake_version}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def without_folders(value: Any) -> Any:
    """Settings as they may be mailed: a path or URL keeps only its file name, and so loses any token."""
    if isinstance(value, Mapping):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(item) for item in value]
    if isinstance(value, str) and "/" in value:
        return "…/" + re.split(r"[/@]", re.split(r"[?#]", value)[0].rstrip("/"))[-1]
    return value
