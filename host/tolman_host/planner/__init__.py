"""Answers robots' questions over MQTT. The planning itself is in `tolman_host.cir`."""
