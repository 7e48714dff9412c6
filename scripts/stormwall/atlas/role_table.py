"""Looking up results/atlas/roles.tsv and the roles that stayed empty."""

import pandas as pd

from stormwall.errors import NotAvailable
from stormwall.io.files import PathLike
from stormwall.io.tables import read_result


class Roles:
    def __init__(self, *tables: pd.DataFrame) -> None:
        self.table = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)

    @classmethod
    def read(cls, *paths: PathLike) -> "Roles":
        return cls(*map(read_result, paths))

    def labels(self, role: str, kind: str = "motif") -> list[str]:
        """The labels with this role. Raises `NotAvailable` if there are none."""
        rows = self.table[(self.table["kind"] == kind) & (self.table["role"] == role)]
        if labels := rows["label"].dropna().tolist():
            return labels
        raise NotAvailable(rows["reason"].iloc[0] if len(rows) else f"no {kind.replace('_', ' ')} has the {role} role")
