import itertools

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stormwall.boundary import hmm
from stormwall.boundary.aneuploidy import contrast, pool
from stormwall.boundary.copy_number import copy_number, infercnv_copy_number, smooth_log_expression
from stormwall.boundary.genome import informative_genes, order_genes
from stormwall.boundary.subclusters import random_trees
from stormwall.io.genes import annotate_genes, read_gene_positions
from stormwall.simulate.spot_profiles import profiles


def test_smoothing_equals_infercnvpy():
    infercnvpy = pytest.importorskip("infercnvpy")
    rng = np.random.default_rng(0)
    start = rng.permutation(700)
    chromosome = np.repeat(["chr1", "chr2", "chr10", "chrX"], [300, 60, 240, 100])
    var = pd.DataFrame({"chromosome": chromosome, "start": start, "end": start + 1}).rename(index=str)
    values = np.log2(1 + rng.poisson(rng.lognormal(0, 2, 700) * rng.gamma(1, 1, (30, 700)))).astype(
        np.float32
    )
    reference = np.arange(30) < 10
    options = {"window_size": 101, "dynamic_threshold": None, "n_jobs": 1, "inplace": False}
    expected = infercnvpy.tl.infercnv(
        AnnData(values, var=var), reference=values[reference].mean(0), **options
    )[1]
    genome = order_genes(var, np.ones(700, bool))
    ours = smooth_log_expression(sparse.csr_matrix(values[:, genome.columns]), reference, genome.windows()[0])
    assert ours == pytest.approx(expected.toarray(), abs=1e-5)


@given(seed=st.integers(0, 1000))
def test_viterbi_equals_a_search_of_every_path(seed):
    emissions = np.random.default_rng(seed).normal(0, 12, (4, 1, 6))
    steps = np.log(np.where(np.eye(6), 1 - 5e-6, 1e-6))
    paths = np.array(list(itertools.product(range(6), repeat=4)))
    before = np.column_stack([np.full(len(paths), hmm.NEUTRAL), paths[:, :-1]])
    totals = (emissions[np.arange(4), 0, paths] + steps[before, paths]).sum(axis=1)
    path, total = hmm.viterbi(emissions, [slice(0, 4)])
    assert path[0].tolist() == paths[totals.argmax()].tolist()
    assert total[0] == pytest.approx(totals.max())


def test_random_trees_split_clones_but_not_noise_or_outliers():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(120, 40))
    assert len(set(random_trees(noise, 10, 0))) == 1
    clones = noise + 2 * (np.arange(120) < 50)[:, None]
    clones[:3] += 30 * rng.normal(size=40)
    groups = random_trees(clones, 10, 0)
    assert np.bincount(groups).min() >= 10
    assert not set(groups[3:50]) & set(groups[50:])


@pytest.mark.parametrize("depth", [300, 3000, 30_000])
def test_depth_does_not_look_like_copy_number(depth):
    source = profiles()
    genome = order_genes(source.positions, np.ones(4000, bool))
    rng = np.random.default_rng(depth)

    def pooled(state, total):
        return rng.poisson(total * source.expression[state].to_numpy())

    same = [
        contrast(pooled("Epithelial", 30 * depth), pooled("Epithelial", 3e5), genome).z for _ in range(40)
    ]
    assert abs(np.mean(same)) < 0.5
    assert 0.6 < np.std(same) < 1.4
    assert contrast(pooled("Epithelial", 30 * depth), pooled("Fib-SFRP2", 3e5), genome).z < 3
    tumor = contrast(pooled("Clone-A", 30 * depth), pooled("Epithelial", 3e5), genome)
    assert tumor.z > 8
    assert 0.12 < tumor.amplitude < np.log(source.copy_ratio["Clone-A"]).std()


@pytest.mark.parametrize("route", [copy_number, infercnv_copy_number])
def test_planted_gains_and_losses_are_found(tumor_section, route):
    spots = tumor_section
    genome = informative_genes(spots.X, spots.var)
    result = route(spots.X, genome, (spots.obs["region"] == "stroma").to_numpy())
    planted = np.sign(profiles().copy_ratio["Clone-A"][spots.var_names[genome.columns]].to_numpy() - 1)
    group = np.bincount(result.groups[spots.obs["clone"] == "Clone-A"]).argmax()
    called = np.sign(result.states[group] - hmm.NEUTRAL)
    assert (called == planted)[planted != 0].mean() > 0.6
    assert (called == 0)[planted == 0].mean() > 0.85
    assert (
        result.scores[spots.obs["region"] == "tumor"].mean()
        > 3 * result.scores[spots.obs["region"] == "tls"].mean()
    )


def test_oligodendroglioma_has_lost_1p_and_19q_until_genes_are_shuffled(real_data):
    folder = real_data / "oligodendroglioma"
    matrix = pd.read_csv(next(folder.glob("*.matrix.gz")), sep="\t").T
    kind = pd.read_csv(next(folder.glob("*annotations*")), sep="\t", header=None, index_col=0)[1][
        matrix.index
    ]
    tumor = kind.str.startswith("malignant").to_numpy()
    counts = sparse.csr_matrix(matrix.to_numpy(np.float32))
    table = read_gene_positions(real_data / "reference/gencode_v38_gene_pos.txt")
    genome = informative_genes(counts, annotate_genes(pd.DataFrame(index=matrix.columns), table))
    arms = [
        (genome.chromosome == 1) & (genome.start < 121e6),
        (genome.chromosome == 19) & (genome.start > 27e6),
    ]

    def lost(order):
        result = copy_number(counts, order, ~tumor)
        return [(result.states[result.groups[tumor]][:, arm] < hmm.NEUTRAL).mean() for arm in arms]

    assert min(lost(genome)) > 0.9
    assert max(lost(genome.shuffled(0))) < 0.05
    assert contrast(pool(counts, tumor), pool(counts, ~tumor), genome.shuffled(0)).z < 3
