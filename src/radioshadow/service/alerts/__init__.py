"""From fixes to the alerts that reach a person."""
