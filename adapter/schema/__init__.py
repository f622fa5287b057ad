"""JSON Schema: merging, validating, explaining violations, and cutting for a model."""
