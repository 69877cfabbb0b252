"""Scores, stability, and the choice among candidates."""
