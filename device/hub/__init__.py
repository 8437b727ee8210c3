"""Serving a site's directory to its gates."""
