"""The ground that a gate stands on: its folder, settings, permissions, locks and clock."""
