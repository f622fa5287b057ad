"""Builds the manual: the tables that come from the code, and the site."""
