"""The link model: what each link should read with a person at any place."""
