"""The third stage of a diff: findings as sentences. Nothing here decides a direction."""
