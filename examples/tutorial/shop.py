"""The API of shop.yaml, for the tutorial. Whoever has its token may name any tenant, as with many real APIs.

It imports nothing of this repository, because the tutorial copies it out.
"""

import hmac
import os
from dataclasses import asdict, dataclass

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route


@dataclass
class Order:
    id: str
    email: str
    total: int
    refunded: int = 0


AUTHORIZATION = f"Bearer {os.environ['SHOP_TOKEN']}".encode()
ORDERS = {
    "acme": {"O-1": Order("O-1", "buyer@example.com", 400)},
    "globex": {"O-2": Order("O-2", "client@example.org", 90)},
}


def orders_of(request: Request) -> dict[str, Order]:
    if not hmac.compare_digest(request.headers.get("authorization", "").encode(), AUTHORIZATION):
        raise HTTPException(401, "The token is missing or wrong.")
    return ORDERS.get(request.query_params.get("tenant_id", ""), {})


def order_of(request: Request) -> Order:
    if order := orders_of(request).get(request.path_params["order_id"]):
        return order
    raise HTTPException(404, "This tenant has no such order.")


async def list_orders(request: Request) -> Response:
    return JSONResponse([asdict(order) for order in orders_of(request).values()])


async def get_order(request: Request) -> Response:
    return JSONResponse(asdict(order_of(request)))


async def delete_order(request: Request) -> Response:
    del orders_of(request)[order_of(request).id]
    return Response(status_code=204)


async def refund_order(request: Request) -> Response:
    order, amount = order_of(request), (await request.json()).get("amount")
    if not (isinstance(amount, int) and 0 < amount <= order.total - order.refunded):
        raise HTTPException(409, f"The amount must be from 1 to {order.total - order.refunded}.")
    order.refunded += amount
    return JSONResponse(asdict(order))


app = Starlette(
    routes=[
        Route("/orders", list_orders),
        Route("/orders/{order_id}", get_order),
        Route("/orders/{order_id}", delete_order, methods=["DELETE"]),
        Route("/orders/{order_id}/refunds", refund_order, methods=["POST"]),
    ]
)
