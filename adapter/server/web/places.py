"""Where an approver is in the pages, which links, forms and sign-ins carry along."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Literal
from urllib.parse import urlencode

from starlette.requests import Request

from adapter.gateway.approvals.desk import ApprovalRefused
from adapter.gateway.approvals.listing import CallFilter
from adapter.server.web.approvals_api import filter_in


@dataclass(frozen=True, slots=True)
class PagePlace:
    call_id: str = ""
    """Empty for a list."""
    wanted: CallFilter | None = None
    """For a call: the list that it was opened from, if any."""

    @classmethod
    def of(cls, request: Request, call_id: str) -> "PagePlace":
        """Whatever is not plainly a call's ID or a filter is left out."""
        try:
            wanted = filter_in(request.query_params)
        except ApprovalRefused:
            wanted = CallFilter()
        is_given = wanted.narrows or "state" in request.query_params
        return cls(call_id if re.fullmatch(r"[\w-]{16,64}", call_id, re.ASCII) else "", wanted if is_given else None)

    def at(self, call_id: str) -> "PagePlace":
        return replace(self, call_id=call_id)

    def listing(self, state: Literal["waiting", "decided"] | None = None) -> "PagePlace":
        """The list that it belongs to, or the other list with the same filter."""
        return PagePlace("", replace(self.wanted or CallFilter(), state=state) if state else self.wanted)

    def query(self, **others: str) -> str:
        fields = (asdict(self.wanted) if self.wanted else {}) | others
        query = urlencode({name: value for name, value in fields.items() if value})
        return query and f"?{query}"
