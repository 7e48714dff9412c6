"""Domains and motifs of stormwall, the controls and the peers, on real and simulated tissues.

Each fit is kept in FOLDER and reused, and the table covers every fit found there. Run it with a Python
that has the peers. DATA holds starmap_mpfc/ and keren_tnbc/.

    python benchmarks/compare_accuracy.py DATA FOLDER --tissues starmap_mpfc --methods banksy stormwall
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from stormwall.compare.controls import pca_embedding
from stormwall.compare.fits import SectionFit, by_section, cluster_cells, load_fit, save_fits
from stormwall.defaults import WORKFLOW_ROOT, full_config
from stormwall.graph.spatial import spatial_graph
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section
from stormwall.motifs.inputs import prepare_input
from stormwall.simulate.cohort import write_cohort
from stormwall.simulate.regions import LAYOUTS, N_REGIONS, simulate_regions

CONFIG = full_config({})
SIMULATION_SEED, REFERENCE_STEPS = 7, 300
# The scale that a tissue is judged at, its column of true labels, and the number of clusters.
TISSUES = {
    "starmap_mpfc": ("domain", "domain", 4),
    **dict.fromkeys(LAYOUTS, ("domain", "region", N_REGIONS)),
    "keren_tnbc": ("motif", "cell_type", 10),
    "simulated_cohort": ("motif", "motif", 10),
}


def section_files(tissue, data, folder):
    own = folder / tissue / "truth"
    if tissue in LAYOUTS and not own.exists():
        own.mkdir(parents=True)
        for number, section in enumerate(simulate_regions(tissue, seed=SIMULATION_SEED)):
            section.write_h5ad(own / f"S{number}.h5ad")
    if tissue == "simulated_cohort" and not own.exists():
        write_cohort(own.parent, patients=8, cells=2500, seed=SIMULATION_SEED, normals=False)
    return sorted((own if own.exists() else data / tissue).glob("*.h5ad"))


def model_inputs(sections):
    return [
        prepare_input(cells.X, cells.uns["expression"], xy := cells.obsm["spatial"], spatial_graph(xy))
        for cells in sections
    ]


def fit_stormwall(sections, clusters, seed):
    import torch

    from stormwall.motifs.clustering import cluster_pool
    from stormwall.motifs.embedding import embed
    from stormwall.motifs.labelling import label_cells
    from stormwall.motifs.pooling import pool_sections
    from stormwall.motifs.settings import ModelSettings, TrainingSettings
    from stormwall.motifs.training import train

    inputs, model, cpu = model_inputs(sections), ModelSettings(**CONFIG["model"]), torch.device("cpu")
    weights, _ = train(inputs, model, TrainingSettings(**CONFIG["training"]), seed, cpu)
    embeddings = [embed(section, weights) for section in inputs]
    pool = pool_sections(embeddings, inputs, CONFIG["motifs"]["sample_cells"], seed)
    domains = CONFIG["domains"] | {"k": clusters.get("domain", CONFIG["domains"]["k"])}
    found = cluster_pool(pool, CONFIG["motifs"], domains, seed).clusters
    fits = []
    for embedding, section in zip(embeddings, inputs, strict=True):
        cells = label_cells(embedding, section.neighbours(), found)
        fits.append(SectionFit(embedding, {scale: cells[scale].cat.codes.to_numpy() for scale in clusters}))
    return fits


def fit(method, sections, files, clusters, seed, folder):
    sizes = [cells.n_obs for cells in sections]
    if method == "stormwall":
        return fit_stormwall(sections, clusters, seed)
    if method == "reference_recipe":
        import reference_recipe

        reference_recipe.run(folder / method, files, REFERENCE_STEPS)
        with np.load(folder / method / "embeddings.npz") as stored:
            embedding = np.vstack([stored[f"arr_{number}"] for number in range(len(files))])
            return by_section(embedding, {"motif": stored["labels"]}, sizes)
    if method in ("pca", "smoothed_pca"):
        hops = CONFIG["compare"]["smoothing_hops"] if method == "smoothed_pca" else 0
        embedding = pca_embedding(model_inputs(sections), CONFIG["model"]["latent"], hops, seed)
        labels = {scale: cluster_cells(embedding, k, seed) for scale, k in clusters.items()}
        return by_section(embedding, labels, sizes)
    from stormwall.compare.peers import fit_peer, peer_input

    peer, _, weight = method.partition("_")
    settings = CONFIG["compare"]["settings"][peer] | ({"lambda": float(weight)} if weight else {})
    return fit_peer(peer, peer_input(sections), clusters, settings, seed)


def score(tissue, sections, paths):
    from stormwall.atlas.marker_sets import read_marker_file
    from stormwall.compare.scoring import Section, score_cohort

    scale, column, _ = TISSUES[tissue]
    markers = read_marker_file(WORKFLOW_ROOT / "config/markers/colorectal.yaml").cell_types

    def cohort():
        for number, cells in enumerate(sections):
            fits = {path.stem: load_fit(path, number) for path in paths}
            edges = spatial_graph(cells.obsm["spatial"]).edges()
            yield Section.of(cells, list(cells.var_names), str(number), edges, {scale: column}, fits)

    sets = {name: entry.markers for name, entry in markers.items()} if scale == "motif" else {}
    by_patient, pooled = score_cohort(cohort(), sets, CONFIG["compare"], seed=42)
    table = pd.concat([by_patient, pooled.assign(metric="pooled_" + pooled["metric"])])
    table["method"] = table["method"].str.partition("@")[0]
    means = table.pivot_table("value", "method", "metric")
    return means.assign(fits=pd.Series([path.stem.partition("@")[0] for path in paths]).value_counts())


def main(data, folder, tissues, methods, seeds):
    for tissue in tissues:
        files = section_files(tissue, data, folder)
        sections = [clean_section(read_section(path))[0] for path in files]
        scale, _, k = TISSUES[tissue]
        for method in methods:
            for seed in seeds:
                if not (path := folder / tissue / f"{method}@{seed}.npz").exists():
                    start = time.process_time()
                    with contextlib.redirect_stdout(sys.stderr):
                        save_fits(fit(method, sections, files, {scale: k}, seed, path.parent), path)
                    print(
                        f"{tissue}, {method}, seed {seed}: {time.process_time() - start:.0f} CPU-s",
                        flush=True,
                    )
        if not methods:
            paths = sorted((folder / tissue).glob("*@*.npz"))
            print(f"\n{tissue}\n{score(tissue, sections, paths).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tissues", nargs="+", choices=TISSUES, default=list(TISSUES))
    parser.add_argument("--methods", nargs="*", default=[], help="to fit; with none, print the table")
    parser.add_argument("--seeds", nargs="+", type=int, default=[42])
    main(**vars(parser.parse_args()))
