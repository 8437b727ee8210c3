"""Measuring the recogniser on a dataset."""
