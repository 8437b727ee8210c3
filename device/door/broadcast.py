"""The socket that the gate publishes on. It never blocks, whatever the subscribers do."""

import zmq

# A subscriber that falls further behind loses messages, all of which would have expired.
QUEUE_MESSAGES = 100
# Long enough for the last status to leave, and too short to hold up a stop.
LINGER_MS = 200
# Subscribers send only their topics and, on the network, a handshake of some 300 bytes.
LARGEST_SUBSCRIPTION_BYTES = 1024


def broadcast_socket(context: zmq.Context) -> zmq.Socket:
    # To a subscriber XPUB is PUB; it also tells us when one has joined.
    socket = context.socket(zmq.XPUB)
    socket.setsockopt(zmq.XPUB_VERBOSE, 1)
    socket.setsockopt(zmq.SNDHWM, QUEUE_MESSAGES)
    socket.setsockopt(zmq.LINGER, LINGER_MS)
    socket.setsockopt(zmq.MAXMSGSIZE, LARGEST_SUBSCRIPTION_BYTES)
    return socket


def has_newcomer(socket: zmq.Socket) -> bool:
    """Since the last call. A crowd of them is owed one heartbeat, not one each."""
    joined = False
    for _ in range(QUEUE_MESSAGES):
        if not socket.poll(0):
            break
        joined |= socket.recv().startswith(b"\x01")
    return joined
