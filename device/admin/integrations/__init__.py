"""Telling other systems what happens at the gates: where to send it, what to send, and how far each has got."""
