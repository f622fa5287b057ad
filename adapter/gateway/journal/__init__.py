"""Calls that are recorded before they are sent."""
