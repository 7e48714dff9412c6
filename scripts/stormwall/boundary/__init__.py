"""Where the tumour ends: copy number, the malignant core and its boundary on spot sections."""
