"""What a spec's own declarations and a policy file change in a derived capability."""
