"""Seeds for per-section random draws."""

import zlib


def section_seed(seed: int, sample: str) -> int:
    """Sections get independent draws, whatever their place in the sheet."""
    return seed + zlib.crc32(sample.encode())
