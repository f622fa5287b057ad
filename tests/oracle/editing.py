"""What the mutations are written with."""

MUTATIONS = {}
"""Each function that edits a project in place, with how often it is drawn."""


class NothingToEdit(Exception):
    """The project lacks what this mutation edits."""


def mutation(weight):
    def register(edit):
        MUTATIONS[edit] = weight
        return edit

    return register


def pick(rng, choices):
    if not (choices := list(choices)):
        raise NothingToEdit
    return rng.choice(choices)


def vary(rng, holder, key, values):
    """Sets a key, or removes one that is set."""
    if key in holder and rng.random() < 0.5:
        del holder[key]
    else:
        holder[key] = pick(rng, values)


def toggle(rng, holder, key, items):
    """Adds an item to the list under a key, or removes one. An empty list goes with its key."""
    present = holder.get(key, [])
    item = pick(rng, present if present and rng.random() < 0.5 else items)
    holder[key] = [each for each in present if each != item] if item in present else [*present, item]
    if not holder[key]:
        del holder[key]
