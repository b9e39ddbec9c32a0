"""Simulated radios, walks and attacks."""
