"""Simulated people and sensors. They train the models; only real captures judge them."""
