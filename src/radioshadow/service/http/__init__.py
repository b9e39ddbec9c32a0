"""The HTTP API and the routes behind the dashboard."""
