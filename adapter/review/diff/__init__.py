"""What changed between two sets of locks, in three stages.

1. `pair` and `differences` find every value that differs, and know nothing of what it means.
2. `rules/` claim differences and give them a direction, as `findings` with no prose.
3. `words/` make a sentence of each finding.
"""
