"""How well a classifier did, from its confusion matrix."""

import numpy as np
import pandas as pd

from stormwall.histology.classes import CLASSES


def confusion(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Counts with the true class in rows."""
    size = len(CLASSES)
    return np.bincount(size * np.asarray(truth, int) + predicted, minlength=size**2).reshape(size, size)


def balanced_accuracy(counts: np.ndarray) -> float:
    """Mean recall of the classes that occur."""
    present = counts.sum(axis=1) > 0
    return float((counts.diagonal()[present] / counts.sum(axis=1)[present]).mean())


def per_class(counts: np.ndarray) -> pd.DataFrame:
    hits, true, called = (pd.Series(values) for values in (counts.diagonal(), counts.sum(1), counts.sum(0)))
    scores = {"recall": hits / true, "precision": hits / called, "f1": 2 * hits / (true + called)}
    return pd.DataFrame({"class": CLASSES, "patches": true, **scores})


def evaluate(predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Tables `backbones`, `classes` and `confusion`. The selection sees validation patches only."""
    summaries, classes, confusions = [], [], []
    for backbone, rows in predictions.groupby("backbone", sort=False):
        validation, test = (rows[rows["split"] == split] for split in ("validation", "test"))
        counts = confusion(test["class"], test["predicted"])
        summaries.append(
            {
                "backbone": backbone,
                "validation_balanced_accuracy": _score(validation),
                "accuracy": counts.trace() / counts.sum(),
                "balanced_accuracy": balanced_accuracy(counts),
                "worst_patient_balanced_accuracy": min(_score(own) for _, own in test.groupby("patient")),
                "test_patients": test["patient"].nunique(),
                "test_patches": len(test),
            }
        )
        classes.append(per_class(counts).assign(backbone=backbone))
        cells = pd.MultiIndex.from_product([CLASSES, CLASSES], names=["true", "predicted"]).to_frame(False)
        cells["patches"] = counts.ravel()
        cells["share"] = cells["patches"] / cells.groupby("true")["patches"].transform("sum")
        confusions.append(cells.assign(backbone=backbone))
    backbones = pd.DataFrame(summaries)
    backbones["selected"] = backbones.index == backbones["validation_balanced_accuracy"].idxmax()
    return {"backbones": backbones, "classes": pd.concat(classes), "confusion": pd.concat(confusions)}


def _score(rows: pd.DataFrame) -> float:
    return balanced_accuracy(confusion(rows["class"], rows["predicted"]))


def worst_mistakes(predictions: pd.DataFrame, each: int = 4) -> pd.DataFrame:
    """The most confident test errors of each kind."""
    wrong = predictions[(predictions["split"] == "test") & (predictions["class"] != predictions["predicted"])]
    return wrong.sort_values("confidence", ascending=False).groupby(["class", "predicted"]).head(each)
