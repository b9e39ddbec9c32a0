"""How well one site's model stands up to every attack: the sweep, its findings, and the report."""
