"""From templates to a decision."""
