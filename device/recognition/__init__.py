"""The recogniser of pipeline/, put to work on a site: its models, and the gallery of its people."""
