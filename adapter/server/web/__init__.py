"""Every page and its session, and the approvals API."""
