"""The papers' experiments, run on any dataset."""
