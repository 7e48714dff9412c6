"""Deconvolution and reconstruction on new mixtures, whose reference comes from other patients.

python benchmarks/fresh_mixtures.py DATA

DATA/livermet/reference.h5ad holds the cells. FlashDeconv is included where it is installed.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from stormwall.deconvolution.comparators import flashdeconv
from stormwall.deconvolution.metrics import spot_metrics, summary_metrics
from stormwall.deconvolution.mixtures import simulate_mixtures
from stormwall.deconvolution.proportions import deconvolve
from stormwall.deconvolution.reference import read_reference, reference_markers, summarize
from stormwall.subspots.fidelity import profile_scores, profile_table, subspot_scores
from stormwall.subspots.split import make_subspots

# Spots, UMIs, platform effect and seed. No default was chosen on these.
CASES = [(1500, 5000, 0.5, 101), (1500, 5000, 0.5, 102), (1500, 5000, 0.5, 103)]
CASES += [(1500, 1000, 0.5, 104), (1500, 5000, 1.0, 105), (1500, 50_000, 0.0, 106), (150, 5000, 0.5, 107)]

cells = read_reference(Path(sys.argv[1]) / "livermet/reference.h5ad")
cells.obs["patient"] = cells.obs["sample"].str.partition("_")[0]
roles, rows, profiles, singles = summarize(cells).cell_types["role"], {}, [], []
for case in CASES:
    mixtures, reference = simulate_mixtures(cells, roles, *case[:3], seed=case[3])
    spots, signatures = mixtures.spots, summarize(reference)
    fractions = deconvolve(spots, signatures)
    scores = summary_metrics(fractions, spots.obsm["rna"], spots.obsm["cells"], signatures)
    rows[case] = {name: scores[name] for name in ("jsd_rna", "jsd_cells")}
    others = {"jsd_rna_fixed_profiles": deconvolve(spots, signatures, adapt=False)}
    if find_spec("flashdeconv"):
        others["jsd_rna_flashdeconv"] = flashdeconv(spots, reference)
    rows[case] |= {name: spot_metrics(fit, spots.obsm["rna"])["jsd"].median() for name, fit in others.items()}
    markers = reference_markers(reference, signatures)["gene"]
    for weights in ("section", "reference") if case in CASES[:3] else ():
        predicted = make_subspots(spots, fractions, signatures, weights)
        table = profile_table(predicted, mixtures.parts, reference)
        scores_by_type = profile_scores(table).assign(weights=weights)
        profiles.append(
            scores_by_type.assign(
                spearman_markers=profile_scores(table[table["gene"].isin(markers)])["spearman"]
            )
        )
        singles.append(subspot_scores(predicted, mixtures.parts, reference).rename(weights))

print(pd.DataFrame(rows).T.rename_axis(["spots", "UMIs", "platform", "seed"]).round(4).to_string())
print("\nEach type's pooled profile against the truth, mean of the first three mixtures")
print(pd.concat(profiles).pivot_table(index="cell_type", columns=["weights", "profile"]).round(2).to_string())
print("\nSingle sub-spots against the truth, median Pearson correlation")
print(pd.DataFrame(singles).groupby(level=0).mean().round(2).to_string())
