"""The SQLite store: people, their enrolments, and the log of decisions."""
