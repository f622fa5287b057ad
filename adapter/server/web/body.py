"""Reads the small bodies that approvers send."""

from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request

from adapter.gateway.approvals.desk import ApprovalRefused

_LARGEST = 64 * 1024


async def read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _LARGEST:
                raise ApprovalRefused("too_large", f"The request's body is over {_LARGEST // 1024} KB.")
    except ClientDisconnect:
        raise ApprovalRefused("invalid_request", "The request's body was cut short.") from None
    return bytes(body)


async def read_form(request: Request) -> dict[str, str]:
    """It may be asked for again."""
    if "adapter.form" not in request.scope:
        try:
            fields = parse_qsl((await read_body(request)).decode(), errors="strict", max_num_fields=16)
        except ValueError:
            raise ApprovalRefused("invalid_request", "The form could not be read.") from None
        request.scope["adapter.form"] = fields
    return dict(request.scope["adapter.form"])
