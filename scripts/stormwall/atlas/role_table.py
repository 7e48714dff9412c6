"""Looking up the assigned roles, and the reasons for those that stayed empty."""

from dataclasses import dataclass

import pandas as pd

from stormwall.atlas.reasons import stack
from stormwall.errors import NotAvailable
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result


@dataclass(frozen=True)
class Roles:
    table: pd.DataFrame  # kind, role, and a label or a reason

    @classmethod
    def read(cls, *paths: PathLike) -> "Roles":
        return cls(stack(map(read_result, paths)))

    def _entries(self, role: str, kind: str, column: str) -> list[str]:
        rows = self.table[(self.table["kind"] == kind) & (self.table["role"] == role)]
        return rows[column].dropna().tolist() if column in rows else []

    def labels_if_any(self, role: str, kind: str = "motif") -> list[str]:
        return self._entries(role, kind, "label")

    def labels(self, role: str, kind: str = "motif") -> list[str]:
        """The labels with this role. Raises `NotAvailable` if there are none."""
        if labels := self.labels_if_any(role, kind):
            return labels
        raise NotAvailable("; ".join(self._entries(role, kind, "reason")) or f"nothing has the {role} role")
