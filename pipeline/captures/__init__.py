"""Captures in memory and on disk."""
