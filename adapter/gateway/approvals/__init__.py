"""What approvers see, decide and are told of."""
