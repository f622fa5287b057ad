"""The second stage of a diff: rules claim the differences that they can judge, and say what they found."""
