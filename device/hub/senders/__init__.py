"""Sending a hub's events to webhooks, an MQTT broker and a mail server, in threads beside its server."""
