"""How well the motifs come back when the model is fitted again."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment


def compare_labels(shared: pd.DataFrame) -> pd.DataFrame:
    """From cell counts by motif and refitted motif: each motif's one-to-one match and its Jaccard index.

    `ari` is the adjusted Rand index of the two labellings as a whole.
    """
    counts = shared.to_numpy(float)
    own, other = counts.sum(axis=1), counts.sum(axis=0)
    jaccard = counts / (own[:, None] + other - counts)
    rows, columns = linear_sum_assignment(jaccard, maximize=True)
    table = pd.DataFrame({"motif": shared.index, "cells": own.astype(int), "jaccard": 0.0})
    table.loc[rows, "jaccard"] = jaccard[rows, columns]
    both, first, second, everything = (np.sum(n * (n - 1)) for n in (counts, own, other, counts.sum()))
    chance = first * second / everything
    best = (first + second) / 2
    return table.assign(ari=(both - chance) / (best - chance) if best > chance else 1.0)
