"""The guard: which nodes and links to believe, and why not the others."""
