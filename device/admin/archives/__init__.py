"""Sealed files: a backup of the whole site, and an export of people for another gate."""
