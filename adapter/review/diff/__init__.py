"""How exposure differs between two locks."""
