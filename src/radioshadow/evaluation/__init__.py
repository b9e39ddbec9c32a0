"""Metrics, audits, the paper's experiments and their reports."""
