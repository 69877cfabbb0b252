"""Map coordinates for every customer."""
