"""Device-free localization that survives, and names, dead and lying radio nodes."""
