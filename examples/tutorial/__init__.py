"""The spec and the API that docs/tutorial.md starts from."""
