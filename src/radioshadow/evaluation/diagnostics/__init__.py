"""What is wrong with a recording or a site."""
