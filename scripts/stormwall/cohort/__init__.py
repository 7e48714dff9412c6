"""Statistics across patients: change from normal tissue, and differences between groups."""
