"""Plain typed data: the site, frames, labels, the grid and the Fix."""
