import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapter.catalog.build import build_catalog
from adapter.model.capability import KeptName
from tests.support.catalogs import catalog_of, names_of, only_tool, source_of

# METHOD /path | operationId | tag | summary | name
NAMES = """
GET /orders/{id} | getOrder | | | order_get
GET /orders | getOrders | Orders | | order_list
GET /orders | listOrdersUsingGET_1 | order-controller | | order_list
GET /orders/{id} | getById_2 | order-rest-controller | | order_get_by_id
POST /orders | OrdersController_create | | | order_create
GET /orders | OrdersController_findAll | Orders | | order_list
GET /orders/{id} | OrdersController_findOne | Orders | | order_get
GET /items/{item_id} | read_item_items__item_id__get | | Read Item | item_read
GET /items/ | read_items_items__get | default | Read Items | item_list
PATCH /api/v1/orders/{id}/ | api_v1_orders_partial_update | api | | order_update
GET /api/orders/{id}/ | orders_retrieve | orders | | order_get
GET /dags | app.api.endpoints.dag_endpoint.get_dags | DAG | | dag_list
GET /repos/{repo}/issues | issues/list-for-repo | issues | | issue_list_for_repo
GET /files/{id}/comments | get_files_id_comments | Files | | file_comment_list
GET /orders | 5f4dcc3b5aa765d61d8327deb882cf99 | | | order_list
DELETE /api/v1/orders/{id} | | | | order_delete
POST /tax_rates/{rate} | PostTaxRatesRate | | <p>Updates a tax rate.</p> | tax_rate_update
POST /servers/{id}/rescue | rescueServer | | | server_rescue
PUT /coupons/{id} | couponSavePut | coupons/{id} | | coupon_save
GET /repos/{id}/topics | repoListTopics | repository | | repository_topic_list
GET /clusters | getClusters | Managed Kubernetes Engine (MKE) | | mke_cluster_list
POST /prices/special | catalogSpecialPriceStorageBackendServiceSave | prices | | price_special_backend_service_save
POST /orders/{id}/notes | | | | order_note_create
POST /orders/{id}/cancel | | | | order_cancel
POST /v1/orders/{id}:approve | | | | order_approve
POST /chat.postMessage | chat_postMessage | chat | Sends a message | chat_message_send
GET /2010-04-01/Calls/{Sid}.json | FetchCall | Api20100401Call | | call_get
GET /recent-orders | listRecentOrders | orders | | order_list_recent
POST /orders/batch-delete | | | | order_batch_delete
PUT /contacts | updateOrCreateContacts | | | contact_update_or_create
GET /companies/{id}/addresses | | | | company_address_list
GET /pulls/{id}/merge | | | Check if it is merged | pull_merge_get
GET /jobs/{id}/logs | downloadJobLogs | | | job_log_download
GET /order/status | | | | order_status_get
GET /load-balancers/{id} | | | | load_balancer_get
GET /api-keys | listAPIKeys | API Keys | | api_key_list
GET /cafes | | Cafés | | cafe_list
GET /employees | listEmployeesUsingGET | 员工管理 | | employee_list
GET /system/dept | | 部门 | 部门列表 | system_dept_list
POST /user/avatar | | 用户 | 修改头像 | user_avatar_update
POST /customer/getCustomerList | | 客户 | 分页获取客户列表 | customer_list
POST /订单/删除 | 删除订单 | 订单 | | order_delete
POST /login | | | | auth_login
GET /search | | | | shop_search
GET / | | | | shop_get
GET /3d-models | | | | api_3d_model_list
"""
NOTES = ("GET /teams/{id}/notes", "GET /users/{id}/notes")


@pytest.mark.parametrize("line", NAMES.strip().splitlines())
def test_a_name_is_what_a_person_would_choose(line):
    key, identifier, tag, summary, name = (part.strip() for part in line.split("|"))
    operation = {"operationId": identifier, "summary": summary, "tags": [tag] if tag else []}
    assert only_tool(catalog_of({key: operation})).name == name


@pytest.mark.parametrize(
    "tag, domain", [("Purchase Orders", "purchase_order"), ("UserController", "user"), ("订单管理", "invoice")]
)
def test_the_domain_comes_from_the_tag_or_else_the_path(tag, domain):
    assert only_tool(catalog_of({"GET /api/v2/invoices": {"tags": [tag]}})).scope == f"{domain}.read"


def test_what_a_whole_large_spec_shares_is_no_domain():
    things = "ant bee cat dog eel fox gnu hen ibex jay koi lynx".split()
    catalog = catalog_of({f"GET /zoos/{{zoo}}/{thing}": {"tags": ["Zoo API"]} for thing in things})
    assert [tool.domain for tool in catalog.capabilities.values()] == things


def test_an_operation_without_text_is_described_by_its_name():
    assert only_tool(catalog_of({"DELETE /orders/{id}": {}})).description == "Delete order (DELETE /orders/{id})."


def test_a_description_has_the_summary_once_and_nothing_invisible():
    operation = {"summary": "Get an order", "description": "Get an order by id.\u202e\U000e0041"}
    assert only_tool(catalog_of({"GET /orders/{id}": operation})).description == "Get an order by id."


@pytest.mark.parametrize(
    "operations, names",
    [
        (
            {key: {"operationId": "listNotes", "tags": ["notes"]} for key in NOTES},
            ["note_list_for_team", "note_list_for_user"],
        ),
        ({"PATCH /orders/{id}": {}, "PUT /orders/{id}": {}}, ["order_update", "order_update_via_put"]),
        ({"DELETE /orders": {}, "DELETE /orders/{id}": {}}, ["order_delete_many", "order_delete"]),
        ({"GET /v1/orders": {}, "GET /v2/orders": {}}, ["order_list_v1", "order_list_v2"]),
        ({"GET /logs/{day}": {}, "GET /logs/{day}/{hour}": {}}, ["log_get", "log_get_by_hour"]),
    ],
)
def test_a_collision_is_settled_from_the_path_in_any_order(operations, names):
    assert names_of(catalog_of(operations)) == dict(zip(operations, names, strict=True))
    assert names_of(catalog_of(dict(reversed(operations.items())))) == dict(zip(operations, names, strict=True))


def test_a_collision_between_sources_is_settled_by_their_names_or_a_prefix():
    users = {"GET /users": {}}
    both = build_catalog([source_of(users | {"GET /orders": {}}), source_of(users, name="help-desk")])
    assert list(both.capabilities) == ["help_desk_user_list", "order_list", "shop_user_list"]
    prefixed = build_catalog([source_of(users), source_of(users, name="help-desk", prefix="desk")])
    assert list(prefixed.capabilities) == ["desk_user_list", "user_list"]


def test_a_held_name_and_domain_survive_a_new_collision():
    operations = {"GET /v1/orders": {"tags": ["sales"]}, "GET /v2/orders": {"tags": ["sales"]}}
    catalog = catalog_of(operations, held={("shop", "GET /v1/orders"): KeptName("sales_order_list", "order")})
    assert names_of(catalog) == {"GET /v1/orders": "sales_order_list", "GET /v2/orders": "sales_order_list_v2"}
    assert catalog.capabilities["sales_order_list"].scope == "order.read"


def test_a_derived_name_gives_way_to_a_held_or_a_chosen_one():
    operations = {"GET /orders/{id}": {}, "GET /legacy": {}}
    held = catalog_of(operations, held={("shop", "GET /legacy"): KeptName("order_get", "order")})
    chosen = catalog_of(operations, "operations: {GET /legacy: {name: order_get}}")
    assert names_of(held) == names_of(chosen) == {"GET /legacy": "order_get", "GET /orders/{id}": "order_get_by_id"}


def test_a_policy_cannot_take_a_name_that_a_lock_holds_for_another_operation():
    held = {("shop", "GET /exports"): KeptName("order_export", "order")}
    catalog = catalog_of({"GET /exports": {}, "GET /a": {}}, "operations: {GET /a: {name: order_export}}", held)
    assert [d.code for d in catalog.diagnostics] == ["duplicate-name"]
    assert catalog.capabilities["order_export"].operation.binding.path == "/exports"


def test_a_held_name_is_never_that_of_a_built_in_tool():
    catalog = catalog_of({"GET /tools": {}}, held={("shop", "GET /tools"): KeptName("search_tools", "tool")})
    assert list(catalog.capabilities) == ["tool_list"]


WORDS = st.sampled_from(
    ["get", "list", "order", "Orders", "by", "and", "v1", "api", "9", "{id}", "删除", "é", "bulk", "post", "x" * 70]
)
TEXTS = st.lists(WORDS | st.sampled_from(list("_-./: #")) | st.text(max_size=3), max_size=8).map("".join)
KEYS = st.builds(
    "{} /{}".format, st.sampled_from(["GET", "POST", "PUT", "DELETE"]), st.lists(WORDS, max_size=4).map("/".join)
)
OPERATIONS = st.fixed_dictionaries({"operationId": TEXTS, "summary": TEXTS, "tags": st.lists(TEXTS, max_size=2)})


@settings(max_examples=150)
@given(st.dictionaries(KEYS, OPERATIONS, min_size=1, max_size=8))
def test_any_spec_gets_legal_distinct_names_whatever_its_order(operations):
    source = source_of(operations)
    catalog = build_catalog([source])
    assert len(catalog.capabilities) == len(source.spec.operations)
    assert names_of(catalog) == names_of(catalog_of(dict(reversed(operations.items()))))
    for name, tool in catalog.capabilities.items():
        assert re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name)
        assert re.fullmatch(r"[a-z0-9_]+\.(read|write|dangerous)", tool.scope)
        assert tool.description and tool.risk_reason
