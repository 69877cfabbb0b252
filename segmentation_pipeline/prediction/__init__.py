"""The stored model, and placing customers with it."""
