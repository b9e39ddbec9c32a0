"""The broker connection, and what is published to it."""
