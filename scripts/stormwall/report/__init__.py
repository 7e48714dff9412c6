"""One page that tells what a run found, what it skipped and how it was done."""
