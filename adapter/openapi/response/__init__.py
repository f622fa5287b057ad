"""An HTTP response to a payload."""
