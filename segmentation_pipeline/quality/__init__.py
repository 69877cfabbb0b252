"""Checks on a snapshot, and the cleaning that follows them."""
