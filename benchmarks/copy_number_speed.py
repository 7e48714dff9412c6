"""Copy number with subclusters and HMM on 4,500 spots x 18,000 genes, against infercnvpy plus Ward alone.

OMP_NUM_THREADS=1 PYTHONPATH=scripts python benchmarks/copy_number_speed.py

Each contender runs in a process of its own, so that its peak memory can be read. `whole_call` is all of
the default boundary call without an image: clusters, UMAP, copy number and labels.
"""

import resource
import subprocess
import sys
import tempfile
import time

import anndata
import numpy as np
from scipy.cluster import hierarchy

from stormwall.boundary.copy_number import copy_number, infercnv_copy_number
from stormwall.boundary.genome import informative_genes, order_genes
from stormwall.boundary.section import find_boundary
from stormwall.defaults import full_config
from stormwall.graph.lattice import lattice_adjacency

GENES = 18_000


def simulate(path):
    from stormwall.simulate.spot_profiles import profiles
    from stormwall.simulate.visium import simulate_visium

    spots = simulate_visium(75, 60, GENES, depth=8000)
    counts = spots.X.astype(np.float32)
    anndata.AnnData(counts, spots.obs, profiles(GENES).positions, obsm=dict(spots.obsm)).write_h5ad(path)


def default(spots, reference):
    copy_number(
        spots.X, informative_genes(spots.X, spots.var), reference, lattice_adjacency(spots.obsm["spatial"])
    )


def paper(spots, reference):
    infercnv_copy_number(spots.X, order_genes(spots.var, np.ones(GENES, bool)), reference)


def whole_call(spots, _):
    spots.obsp["lattice"] = lattice_adjacency(spots.obsm["spatial"])
    spots.obs["total_counts"] = np.asarray(spots.X.sum(axis=1)).ravel()
    find_boundary(spots, full_config({})["boundary"])


def peer(spots, reference):
    spots.X.data = np.log2(1 + spots.X.data)
    baseline = np.asarray(spots.X[reference].mean(axis=0))
    signal = sys.modules["infercnvpy"].tl.infercnv(spots, reference=baseline, n_jobs=1, inplace=False)[1]
    hierarchy.ward(signal.toarray())


def measure(name, path):
    if name == "peer":
        __import__("infercnvpy")
    spots = anndata.read_h5ad(path)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.process_time()
    {"default": default, "paper": paper, "whole_call": whole_call, "peer": peer}[name](
        spots, (spots.obs["region"] == "stroma").to_numpy()
    )
    own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    in_workers = workers.ru_utime + workers.ru_stime - before.ru_utime - before.ru_stime
    print(time.process_time() - start + in_workers, max(own.ru_maxrss, workers.ru_maxrss) / 2**20)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        simulate(sys.argv[2]) if sys.argv[1] == "simulate" else measure(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            printed = {
                name: subprocess.check_output(
                    [sys.executable, __file__, name, f"{folder}/spots.h5ad"]
                ).split()
                for name in ("simulate", "peer", "default", "paper", "whole_call")
            }
        for name in ("peer", "default", "paper", "whole_call"):
            seconds, gigabytes = map(float, printed[name])
            print(
                f"{name}: {seconds:.1f} CPU-s, {gigabytes:.2f} GB, {float(printed['peer'][0]) / seconds:.1f}x"
            )
