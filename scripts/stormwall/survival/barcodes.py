"""TCGA barcodes. Any other id stands for its patient as it is."""

import re

TCGA_BARCODE = re.compile(r"(TCGA)[-._](\w{2})[-._]([A-Z0-9]{4})(?:[-._](\d\d))?", re.IGNORECASE)
PRIMARY_TUMOR_TYPES = ("01", "03", "09")


def patient_of(identifier: str) -> str:
    """The first 12 characters of a TCGA barcode, also where R has turned its dashes into dots."""
    match = TCGA_BARCODE.match(identifier)
    return "-".join(match.groups()[:3]).upper() if match else identifier


def is_primary_tumor(identifier: str) -> bool:
    """False for a TCGA sample of normal tissue, a recurrence or a metastasis."""
    match = TCGA_BARCODE.match(identifier)
    return not match or match[4] is None or match[4] in PRIMARY_TUMOR_TYPES
