"""A payload to what the caller may see, and then to the part that fits."""
