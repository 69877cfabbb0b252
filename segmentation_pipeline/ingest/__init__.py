"""From a customer file to a typed table in which each column has a role."""
