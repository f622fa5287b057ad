"""A spec's files to operations."""
