"""Classes an operation as read, write or dangerous."""
