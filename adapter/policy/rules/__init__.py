"""One module for each kind of rule: how it matches, and how two of them compare."""
