"""The recogniser: arrays in, values out. It owns no clock, socket or database."""
