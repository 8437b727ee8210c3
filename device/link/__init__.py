"""What a hub and its gates agree on, and a gate's end of the line between them."""
