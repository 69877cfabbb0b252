"""What a column's header says about it, in eleven languages."""
