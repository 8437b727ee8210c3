# The settings of one gate. Every value below is the default.
# After a change: systemctl reload facegate, or send the gate SIGHUP.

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

# How faces are compared. gate suits every sensor. The papers' methods, such as gabor-fusion, suit a scanner and a
# visitor who faces it, at the rate above. docs/reference/settings.md lists them.
method: gate

# More ways of comparing the shape, at a few milliseconds a frame each: [wavelets], [contours] or both.
extra_channels: []

# true: never look at the portrait, so that the gate works in the dark. The threshold is then stricter, members
# try again more often, and a good cast of a member's face opens the door.
shape_alone: false

# Where frames come from. After a change, try it with `facegate sensor check`.
sensor:
  # spool:     scanner software writes captures, or textured OBJ files, into the site's spool/.
  # stereo:    also set left and right, or side_by_side, to a path such as /dev/video0.
  #            Then run `facegate sensor calibrate`.
  # realsense: may also set serial, and portrait to colour or infrared.
  # replay:    also set folder, to one that `facegate sensor record` made.
  kind: spool

door:
  # Where decisions are published. A relative path starts at the site's folder.
  # For a controller on another machine, write tcp://ADDRESS:PORT, such as tcp://*:7300, and run `facegate door pair`.
  endpoint: ipc://run/door.sock

# The visitors' screen.
kiosk:
  # The name that a welcome shows: short, full or none.
  name: short
  # A short sound for a welcome, and another for a refusal. After a change, restart the screen's server.
  sound: true

# Who, beside the site's owner, may do what. Each is a group of this machine that the gate's user is also in.
groups:
  # Hear decisions; make claims, as a card reader does; write captures. Left empty: the group of the site's folder.
  door:
  claim:
  spool:
  # Open the kiosk screen; administer, and so read the store and its key. Left empty: nobody.
  view:
  admin:

# Where people's dates and weekly hours are read, such as Europe/Paris. Left empty: the machine's zone.
time_zone:

# Someone who has not been seen in this many days of running is erased, after 30 days of warning. Or: never.
retention_days: 1096

# true: a card alone never opens this gate, even for someone who is card-only.
require_face: false

# On a gate that has joined a hub: after this many days without word from it, everyone is refused. Or: never.
offline_days: 7

# On a hub: for how many days the log keeps an entry. Or: never, to drop none.
log_days: 731

# A port on 127.0.0.1 that serves /metrics to Prometheus. Left empty, nothing listens.
metrics_port:
