"""From an order list to one row per customer, as of any day."""
