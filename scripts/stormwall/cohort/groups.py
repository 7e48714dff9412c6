"""Tests of a difference between two groups of patients."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy import special

from stormwall.errors import NotAvailable
from stormwall.stats.multiple import benjamini_hochberg

FEWEST_PER_GROUP = 2
TEST_COLUMNS = [
    "family",
    "measure",
    "group_a",
    "group_b",
    "n_a",
    "n_b",
    "mean_a",
    "mean_b",
    "difference",
    "test",
    "p",
]


def patient_groups(sheet: pd.DataFrame) -> pd.Series:
    """The group of each patient who has one, in the order of the sheet of tumour sections."""
    named = sheet[["patient", "group"]].dropna().drop_duplicates()
    if (twice := named["patient"].duplicated()).any():
        raise NotAvailable(
            f"patient {named['patient'][twice].iloc[0]} is in two groups, and the tests are unpaired"
        )
    return named.set_index("patient")["group"]


def group_pairs(groups: pd.Series, wanted: Sequence[str | int]) -> list[tuple[str, ...]]:
    """The pair that the config names, or else every pair."""
    present, pair = list(groups.unique()), tuple(map(str, wanted))
    if len(present) < 2:
        raise NotAvailable("the sheet's `group` column does not name two groups")
    return [pair] if pair else list(combinations(present, 2))


def require_patients(in_a: np.ndarray) -> None:
    if min(in_a.sum(), (~in_a).sum()) < FEWEST_PER_GROUP:
        raise NotAvailable(
            f"each group needs {FEWEST_PER_GROUP} patients with a value, not {in_a.sum()} and {(~in_a).sum()}"
        )


def permutation_p(values: np.ndarray, in_a: np.ndarray, side: int, permutations: int, seed: int) -> float:
    """For the difference of means; exact if there are few enough splits. `side` is 1, -1 or 0 for both."""
    centred, n, n_a = values - values.mean(), len(values), int(in_a.sum())
    if comb(n, n_a) <= permutations:
        null = centred[np.array(list(combinations(range(n), n_a)))].sum(axis=1)
    else:
        shuffled = np.random.default_rng(seed).permuted(np.tile(np.sort(centred), (permutations, 1)), axis=1)
        null = np.append(shuffled[:, :n_a].sum(axis=1), centred[in_a].sum())
    observed, slack = centred[in_a].sum(), 1e-9 * np.abs(centred).max()
    return float(
        np.mean(side * null >= side * observed - slack if side else np.abs(null) >= abs(observed) - slack)
    )


def adjusted_difference(
    values: np.ndarray, in_a: np.ndarray, covariates: np.ndarray, side: int
) -> tuple[float, float]:
    """The group's coefficient in a linear model with these covariates, and its t test."""
    nuisance, both = np.column_stack([np.ones(len(values)), covariates]), np.column_stack([values, in_a])
    fitted, _, rank, _ = np.linalg.lstsq(nuisance, both, rcond=1e-10)
    y, x = (both - nuisance @ fitted).T
    if (freedom := len(values) - rank - 1) < 1:
        raise NotAvailable(f"adjusting for abundance needs {rank + 2} patients")
    if x @ x < 1e-10:
        raise NotAvailable("the groups cannot be told apart from the motifs' abundance")
    difference = x @ y / (x @ x)
    if (variance := np.sum((y - difference * x) ** 2) / freedom) < 1e-20:
        raise NotAvailable("nothing varies once abundance is accounted for")
    t = difference / np.sqrt(variance / (x @ x))
    return difference, special.stdtr(freedom, -side * t) if side else 2 * special.stdtr(freedom, -abs(t))


def compare_measure(
    table: pd.DataFrame, pair: Sequence[str], covariates: list[str], side: int, permutations: int, seed: int
) -> dict:
    """`table` has each patient's `group`, `value` and covariates. The difference is a minus b."""
    reasons = table.get("reason", pd.Series(dtype=object)).dropna()
    table = table[table["group"].isin(pair)].dropna(subset=["value", *covariates])
    values, in_a = table["value"].to_numpy(float), (table["group"] == pair[0]).to_numpy()
    mean_a, mean_b = table["value"][in_a].mean(), table["value"][~in_a].mean()
    row = {"group_a": pair[0], "group_b": pair[1], "n_a": in_a.sum(), "n_b": (~in_a).sum()}
    row |= {"mean_a": mean_a, "mean_b": mean_b, "difference": mean_a - mean_b}
    sides = "one-sided" if side else "two-sided"
    try:
        require_patients(in_a)
        if not covariates:
            return row | {
                "test": f"{sides} permutation",
                "p": permutation_p(values, in_a, side, permutations, seed),
            }
        difference, p = adjusted_difference(values, in_a, table[covariates].to_numpy(float), side)
        return row | {"difference": difference, "test": f"{sides} t, adjusted for abundance", "p": p}
    except NotAvailable as reason:
        return row | {"reason": reasons.iloc[0] if table.empty and len(reasons) else str(reason)}


def correct_within_families(rows: list[dict]) -> pd.DataFrame:
    """Benjamini and Hochberg's q over all the measures and group pairs of each family."""
    table = pd.DataFrame(rows).reindex(columns=[*TEST_COLUMNS, "q", "reason"])
    return table.assign(q=table.groupby("family")["p"].transform(benjamini_hochberg))
