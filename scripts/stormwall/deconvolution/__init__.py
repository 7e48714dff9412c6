"""Cell-type composition of spots, from a single-cell reference."""
