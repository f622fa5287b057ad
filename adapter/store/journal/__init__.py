"""The journal: every write, and every call that needs approval."""
