openapi: 3.1.0
info: {title: Tutorial shop, version: "1"}
servers: [{url: "http://127.0.0.1:8001"}]
security: [{token: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      parameters: [{$ref: "#/components/parameters/Tenant"}]
      responses:
        "200":
          description: The tenant's orders.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
  /orders/{order_id}:
    parameters: [{$ref: "#/components/parameters/Tenant"}, {$ref: "#/components/parameters/Order"}]
    get:
      operationId: getOrder
      summary: Get an order
      responses: {"200": {$ref: "#/components/responses/Order"}}
    delete:
      operationId: deleteOrder
      summary: Delete an order
      responses: {"204": {description: Deleted.}}
  /orders/{order_id}/refunds:
    parameters: [{$ref: "#/components/parameters/Tenant"}, {$ref: "#/components/parameters/Order"}]
    post:
      operationId: refundOrder
      summary: Refund an order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: {type: integer, minimum: 1, description: How much to pay back.}
      responses: {"200": {$ref: "#/components/responses/Order"}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Tenant: {name: tenant_id, in: query, required: true, description: Whose shop this is., schema: {type: string}}
    Order: {name: order_id, in: path, required: true, description: "Such as O-1.", schema: {type: string}}
  responses:
    Order: {description: The order., content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
  schemas:
    Order:
      type: object
      properties:
        id: {type: string}
        email: {type: string}
        total: {type: integer}
        refunded: {type: integer}
