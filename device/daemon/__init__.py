"""The running gate. Start at `loop`: a frame goes from there through `gate` to `queue`, and back out as a decision."""
