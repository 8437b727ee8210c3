# The settings of one gate. Every value below is the default. Restart the gate after a change.

# This gate's name in door messages: its decisions go out under the topic decision/main/.
gate: main

# identify: search everyone who is enrolled.
# verify:   open only for the person named by a claim, such as a card.
mode: identify

# How far from the sensor a face must be to count as a visitor.
# Where people walk past behind the gate, bring far_mm in.
zone:
  near_mm: 200
  far_mm: 1300

# The most often that a stranger's attempt may open the door: from "1 in 10,000" to "1 in a million".
# A stricter rate makes members try again more often.
false_accept_rate: 1 in 10,000

door:
  # Where decisions are published. A relative path starts at the site's folder.
  endpoint: ipc://run/door.sock
