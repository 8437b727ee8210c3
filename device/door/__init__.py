"""What passes between the gate and the door: messages out, claims in."""
