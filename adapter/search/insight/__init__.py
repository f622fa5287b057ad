"""Measures search, and reads what a route's use suggests changing."""
