"""Who was in which zone and when, and when that could not be seen."""
