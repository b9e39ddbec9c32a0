"""From a frame to an answer: who is where, and which nodes to believe."""
