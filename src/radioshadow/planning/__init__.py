"""Where to put the boards, before any is bought."""
