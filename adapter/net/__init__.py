"""The one way out: every outbound request is made through this package."""
