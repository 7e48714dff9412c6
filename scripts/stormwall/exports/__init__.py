"""Results in the formats of other programs, under the ids of the input."""
