"""Those who call and those who approve. Between them they tell apart every audience and pin of the mutations."""

from adapter.model.principal import Principal

_EVERY_SCOPE = "support refunds order.list order.get order.create order.update refund.apply contact.read"
_TRUSTED = {"sub": "me", "scope": _EVERY_SCOPE, "groups": ["lead", "senior"], "tenant": "acme", "region": "eu"}


def _person(**claims):
    return Principal.from_claims({name: value for name, value in (_TRUSTED | claims).items() if value is not None})


CALLERS = [
    _person(),
    _person(sub="u1", tenant="globex", region="open"),
    _person(sub="u2", tenant="initech", region="us"),
    _person(sub="u3", tenant=None, region=None),
    _person(sub="u4", tenant=["open", "paid"]),
    _person(sub="someone", scope="support", groups=["senior"]),
    _person(sub="u5", scope="support refunds", groups=[]),
    _person(sub="u6", scope="order.list order.create", groups=["lead"]),
    _person(sub="u7", scope="", groups=["senior"], region="us"),
    _person(sub="u8", scope="", groups=[], tenant="initech", region="us"),
]
APPROVERS = [
    *CALLERS,
    _person(sub="lead"),
    _person(sub="lead", tenant="globex"),
    _person(sub="lead", region="us"),
    _person(sub="lead", tenant=None, region=None),
    _person(sub="lead", tenant=["open", "paid"]),
    _person(sub="clerk", scope="support", groups=[]),
    _person(sub="guest", scope="", groups=[]),
]


def described(person):
    """By the claims that set them apart from the first caller."""
    claims = {name: person.claims.get(name) for name in _TRUSTED if person.claims.get(name) != _TRUSTED[name]}
    return str({"sub": person.subject} | claims)
