"""The fitted encoder and its three feature spaces."""
