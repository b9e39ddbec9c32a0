"""Rules that tell a carer when someone who lives alone departs from their routine."""
