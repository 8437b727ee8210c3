"""The appliance: sensors, store, door, daemon and command line."""
