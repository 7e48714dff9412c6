"""Speed and memory on one simulated section, in CPU seconds on one thread. Run with the parts to measure.

enrichment  300 permutations, against squidpy's nhood_enrichment
markers     Wilcoxon tests, against scanpy's rank_genes_groups
rules       the per-section rules, as Snakemake measures them
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"))
sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import numpy as np
import pandas as pd
import yaml
from anndata import AnnData

from stormwall.atlas.enrichment import neighborhood_enrichment
from stormwall.graph.spatial import spatial_graph
from stormwall.io.expression import log_normalized
from stormwall.simulate.tissue import simulate_section
from stormwall.stats.markers import marker_genes

ROOT = Path(__file__).parent.parent


def seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def report(name: str, ours: float, peer: str, theirs: float, agreement: str) -> None:
    print(f"{name}: {ours:.2f} s, {peer} {theirs:.2f} s, {theirs / ours:.1f}x; {agreement}", flush=True)


def enrichment(section: AnnData) -> None:
    import squidpy

    xy, labels = section.obsm["spatial"], section.obs["niche"]
    graph = spatial_graph(xy)
    section.obsp["spatial_connectivities"] = graph.adjacency()

    def theirs(permutations: int) -> None:
        squidpy.gr.nhood_enrichment(
            section, "niche", n_perms=permutations, seed=0, n_jobs=1, show_progress_bar=False
        )

    table = neighborhood_enrichment(xy, graph.edges(), labels, 2)
    theirs(2)  # both are compiled before they are timed
    peer = seconds(lambda: theirs(300))
    their_counts = section.uns["niche_nhood_enrichment"]["count"]
    ours = seconds(lambda: neighborhood_enrichment(xy, graph.edges(), labels, 300))
    counts = table["observed"].to_numpy().reshape(their_counts.shape)
    same = np.array_equal(counts + np.diag(np.diag(counts)), their_counts)
    report("enrichment", ours, f"squidpy {squidpy.__version__}", peer, f"equal counts: {same}")


def markers(section: AnnData) -> None:
    import scanpy

    cells = AnnData(log_normalized(section.X, "counts"), obs=section.obs, var=section.var)
    small = cells[:: max(1, cells.n_obs // 3000)].copy()
    scanpy.tl.rank_genes_groups(small, "niche", method="wilcoxon", tie_correct=True)
    marker_genes(small.X, small.obs["niche"], small.var_names)
    for ties in (False, True):
        options = {"method": "wilcoxon", "tie_correct": ties, "pts": True}
        peer = seconds(lambda options=options: scanpy.tl.rank_genes_groups(cells, "niche", **options))
        start = time.process_time()
        table = marker_genes(cells.X, cells.obs["niche"], cells.var_names, ties)
        ours = time.process_time() - start
        theirs = (
            scanpy.get.rank_genes_groups_df(cells, None).astype({"group": str}).set_index(["group", "names"])
        )
        gap = (
            (table.set_index(["group", "gene"]).loc[theirs.index, "z"].to_numpy() - theirs["scores"])
            .abs()
            .max()
        )
        report(f"markers, tie correction {ties}", ours, "scanpy", peer, f"largest difference in z {gap:.1g}")


def rules(section: AnnData) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        section.write_h5ad(folder / "section.h5ad")
        (folder / "samples.csv").write_text("sample,path\ns,section.h5ad\n")
        (folder / "config.yaml").write_text(
            yaml.safe_dump({"samples": "samples.csv", "motifs": {"labels": "niche"}})
        )
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "-s",
            ROOT / "Snakefile",
            "-d",
            folder,
            "-c",
            "1",
            "--quiet",
            "all",
        ]
        command += [
            "--configfile",
            folder / "config.yaml",
            "--",
            "results/barrier/cells/s.parquet",
            "results/enrichment/s.tsv",
        ]
        subprocess.run(command, check=True)
        for rule in ("fit_cell_types", "profile_section/s", "enrich_section/s", "barrier_section/s"):
            used = pd.read_csv(folder / f"logs/{rule}.benchmark.tsv", sep="\t").iloc[0]
            print(f"{rule.removesuffix('/s')}: {used['cpu_time']:.0f} s, {used['max_rss']:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=["enrichment", "markers", "rules"])
    for option, default in {"cells": 175_000, "genes": 375, "depth": 80}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    arguments = parser.parse_args()
    simulated = simulate_section(arguments.cells, genes=arguments.genes, depth=arguments.depth)
    for part in arguments.parts:
        globals()[part](simulated)
