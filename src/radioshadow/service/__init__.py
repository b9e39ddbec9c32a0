"""The live service: sources, alerts, storage, HTTP API and dashboard."""
