"""From each frame's evidence to who is where: alone, or over time."""
