"""Learning a model bundle."""
