"""Loading people from a staff list."""
