"""From live sources to frames."""
