"""One run of the workflow, as the report sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from stormwall.atlas.reasons import LABEL_COLUMNS
from stormwall.io.tables import read_result

_TEXT = (*LABEL_COLUMNS, "subtype", "marker_set", "doubts", "flag", "method", "biomarker")


@dataclass(frozen=True)
class Run:
    """`files` are this run's results, from `results/` on. Nothing else is read, so nothing stale is shown."""

    files: frozenset[str]
    config: Mapping[str, Any]
    sections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # patient, tissue and group
    spot_sections: Sequence[str] = ()
    panels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # target and caption
    snakemake_version: str = ""
    folder: Path = Path()

    def path(self, name: str) -> Path | None:
        return self.folder / "results" / name if f"results/{name}" in self.files else None

    def table(self, name: str) -> pd.DataFrame | None:
        return read_result(path, _TEXT) if (path := self.path(name)) else None

    def rows(self, name: str, *needed: str) -> pd.DataFrame:
        """The rows of a result that have all `needed` values; none if this run did not make the file."""
        table = self.table(name)
        if table is None or not set(needed) <= set(table.columns):
            return pd.DataFrame(columns=list(needed))
        return table.dropna(subset=list(needed))

    def samples(self, tissue: str) -> list[str]:
        return [name for name, row in self.sections.items() if row["tissue"] == tissue]

    def role(self, role: str, kind: str = "motif") -> list[str]:
        roles = self.rows("atlas/roles.tsv", "kind", "role", "label")
        return roles.loc[(roles["kind"] == kind) & (roles["role"] == role), "label"].tolist()
