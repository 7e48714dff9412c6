"""One module for each chapter of the report: its findings, its tables and what it had to skip."""
