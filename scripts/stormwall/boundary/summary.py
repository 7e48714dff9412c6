"""What a section's call rests on, how sure it is, and whether independent signs agree."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from stormwall.boundary.comparisons import SIGNIFICANT_Z
from stormwall.boundary.scores import THRESHOLD
from stormwall.stats.scores import module_scores

SIGNATURES = {
    "carcinoma": "EPCAM KRT8 KRT18 KRT19 CLDN4 CD24 MKI67 TOP2A UBE2C BIRC5 CCNB1 CDK1",
    "proliferation": "MKI67 TOP2A UBE2C BIRC5 CCNB1 CDK1 CENPF TYMS PCNA STMN1",
    "CRC": "EPCAM CEACAM5 CEACAM6 KRT8 KRT18 KRT20 CDX2 LGR5 ASCL2 S100P TFF3 AXIN2",
    "BRCA": "EPCAM KRT8 KRT18 KRT19 ERBB2 ESR1 GATA3 FOXA1 MUC1 CD24 CCND1 AGR2",
    "HCC": "GPC3 AFP AKR1B10 SPINK1 MDK REG3A GLUL LCN2 PEG10 NQO1",
    "ICC": "KRT7 KRT19 EPCAM MUC1 S100P SOX9 CEACAM6 TACSTD2 CLDN4 MMP7",
    "OV": "PAX8 WT1 MUC16 WFDC2 MSLN FOLR1 EPCAM KRT7 CLDN3 CLDN4",
    "ccRCC": "CA9 NDUFA4L2 EGLN3 ANGPTL4 NNMT VEGFA SLC17A3 CP PAX8 FABP7",
}
_STRONG_Z = 8
_UNDECIDED_MARGIN = 0.1


def signature_scores(
    expression: sparse.csr_matrix, genes: pd.Index, signature: str | Sequence[str]
) -> tuple[str, np.ndarray]:
    """A built-in signature by name, or the user's genes. It checks the call and takes no part in it."""
    name, members = (
        (signature, SIGNATURES[signature].split()) if isinstance(signature, str) else ("own", signature)
    )
    return name, module_scores(expression, genes, {name: members})[name].to_numpy()


def cluster_table(locations: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    spots = locations.assign(
        malignant=locations["location"] == "Mal",
        core=locations["role"] == "core",
        reference=locations["role"] == "reference",
    )
    table = spots.groupby(["cluster"], as_index=False).agg(
        spots=("barcode", "size"),
        median_counts=("total_counts", "median"),
        normal_score=("normal_score", "median"),
        cnv_score=("cnv_score", "mean"),
        malignant_share=("malignant", "mean"),
        core_share=("core", "mean"),
        reference_share=("reference", "mean"),
    )
    table.index = table["cluster"].str[1:].astype(int)
    return table.sort_index().join(tests.drop(columns=["covariance", "error", "variance"], errors="ignore"))


def summarize(locations: pd.DataFrame, facts: Mapping[str, Any]) -> dict[str, Any]:
    counts = locations["location"].value_counts().reindex(["Mal", "Bdy", "nMal"], fill_value=0)
    malignant = (locations["location"] == "Mal").to_numpy()
    status = "all_tumor" if malignant.all() else "boundary" if malignant.any() else "no_tumor"
    summary = {"status": status, "confidence": "", "doubts": "", **facts}
    summary |= {f"{location}_spots": int(count) for location, count in counts.items()}
    summary |= dict.fromkeys(["signature_auc", "depth_ratio", "undecided_share"], np.nan)
    if status == "boundary":
        signature, depth = locations["signature_score"], locations["total_counts"]
        wins = stats.mannwhitneyu(signature[malignant], signature[~malignant]).statistic
        summary["signature_auc"] = wins / (malignant.sum() * (~malignant).sum())
        summary["depth_ratio"] = depth[malignant].median() / depth[~malignant].median()
        if "tumor_score" in locations:
            summary["undecided_share"] = (
                (locations["tumor_score"] - THRESHOLD).abs() < _UNDECIDED_MARGIN
            ).mean()
    doubts = _doubts(summary)
    summary.update(confidence=("high", "medium", "low")[min(len(doubts), 2)], doubts="; ".join(doubts))
    if "cnv_z" not in summary:
        summary["confidence"] = "untested"
    return summary


def _doubts(summary: Mapping[str, Any]) -> list[str]:
    z = summary.get("cnv_z", np.nan)
    has_boundary = summary["status"] == "boundary"
    reasons = {
        "the copy-number signal is weak": has_boundary and z < _STRONG_Z,
        "immune and stromal cells form no region": summary.get("host_structure_z", np.nan) < SIGNIFICANT_Z,
        "the tumour signature is not higher in Mal spots": summary["signature_auc"] < 0.55,
        "many spots lie near the threshold": summary["undecided_share"] > 0.2,
        "a tumour with a quiet genome, or one that fills the section, would look the same": (
            summary["status"] == "no_tumor"
        ),
        "some spots come close to a copy-number change": summary["status"] == "no_tumor" and z >= 3,
        "there is no normal tissue to compare with": summary["status"] == "all_tumor",
    }
    return [reason for reason, applies in reasons.items() if applies]
