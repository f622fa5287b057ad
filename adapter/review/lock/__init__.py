"""The lock: a route's whole effective policy, as a file."""
