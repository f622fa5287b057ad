"""Checked values to an HTTP request."""
