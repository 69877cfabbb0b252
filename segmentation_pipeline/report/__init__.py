"""The charts and the page."""
