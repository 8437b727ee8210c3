"""facegate as a systemd service: putting it on a machine, and taking it off."""
