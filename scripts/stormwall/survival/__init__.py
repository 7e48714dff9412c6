"""Clinical tables, bulk expression and survival models."""
