"""From cells to numbers, dates and levels, and what those mean."""
