"""The demonstration, and its rendered samples: five simulated people."""
