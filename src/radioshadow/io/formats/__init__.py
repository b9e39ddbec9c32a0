"""Recording formats, one module each."""
