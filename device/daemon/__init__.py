"""The running gate: the rules, which are handed the time, and the loop that drives them."""
