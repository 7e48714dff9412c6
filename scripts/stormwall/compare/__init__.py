"""The motif model beside controls and other tools, on the same cells and by the same measures."""
