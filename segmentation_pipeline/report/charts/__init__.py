"""The static charts."""
