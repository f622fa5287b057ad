"""Reads the verb and the object of an operation from its path and its text."""
