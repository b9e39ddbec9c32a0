"""What each link should read: in the empty area, and with a person at any place."""
