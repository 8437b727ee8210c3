"""Range from a pair of cameras."""
