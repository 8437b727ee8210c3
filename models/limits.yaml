# The limits that were tuned for this bundle's networks.

enrolment:
  most_turn_degrees: 30
  # A learned channel reports 0.6 or more for a clear face from the cheapest sensor, and under 0.45 for noise.
  least_quality: 0.45
