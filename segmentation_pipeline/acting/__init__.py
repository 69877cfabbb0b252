"""Putting published segments to use: lists, SQL for the warehouse, and erasure."""
