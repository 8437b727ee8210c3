"""The recogniser: arrays in, values out. It owns no clock, socket or database."""

import os

# Or onnxruntime gives the machine an identity, and queues reports for its maker. It reads this as it is imported,
# which no module does before this one has run, in a command, a worker or a driver.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
