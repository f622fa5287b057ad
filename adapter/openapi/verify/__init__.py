"""Checks a spec against the standard, and a real exchange against the spec."""
