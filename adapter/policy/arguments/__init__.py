"""Checks the values of a call against its schema, its pins and its omissions."""
