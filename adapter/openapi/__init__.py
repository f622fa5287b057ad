"""All that is particular to OpenAPI and HTTP APIs."""
