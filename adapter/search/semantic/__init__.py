"""Embedding models and their vectors."""
