"""Changes and test results, in the formats that people and CI read."""
