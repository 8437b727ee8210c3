"""The sealed SQLite store: people, their crops and templates, and the audit log.

sqlite-utils loads numpy, so only the modules that need numpy anyway use it: `people` and `log` must start quickly.
"""
