"""A third party's face network on the portrait, as one more channel."""
