"""The stages, wired once, and the two places where they run: in memory and in a work area."""
