import asyncio
import random
from pathlib import Path

import pytest

from adapter.config.search import Search
from adapter.search.engine import SearchEngine
from adapter.search.lexical import COMMON

STORE = {
    "GET /customers": ("customer_search", "Search customers by name"),
    "PATCH /customers/{customer_id}": ("customer_update", "Change a customer's remark"),
    "GET /orders": ("order_list", "List orders"),
    "GET /orders/{id}": ("order_get", "Get one order"),
    "POST /orders/{id}/refunds": ("refund_create", "Issue a refund"),
    "POST /invoices": ("invoice_create", "Create an invoice"),
    "GET /employees": ("employee_list", "按姓名查询员工是否在职"),
    "GET /github/repositories": ("repository_list", "List GitHub repositories"),
    "GET /menus": ("menu_list", "Liste des cafés"),
}


class Searcher:
    def __init__(self, tools, surface, **settings):
        self.surface = surface
        self.engine = SearchEngine(tools, Search(**settings), Path("unused"))
        asyncio.run(self.engine.start())

    def found(self, query, limit=8, surface=None):
        return asyncio.run(self.engine.search(query, surface or self.surface, limit, explain=True))

    def names(self, query, limit=8, surface=None):
        return [hit.capability.name for hit in self.found(query, limit, surface).hits]


@pytest.fixture(scope="module", params=["off", "builtin"])
def semantic(request):
    return request.param


@pytest.fixture(scope="module")
def searcher_of(semantic, surface_with):
    return lambda tools, **settings: Searcher(tools, surface_with(tools), semantic=semantic, **settings)


@pytest.fixture(scope="module")
def store(searcher_of, tools_of):
    return searcher_of(tools_of(STORE))


@pytest.fixture(scope="module")
def everything(searcher_of, example):
    return searcher_of(list(example.catalog.capabilities.values()))


def test_the_first_search_is_in_the_configured_mode(store, semantic):
    assert store.found("orders").mode == ("lexical" if semantic == "off" else "hybrid")


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("refunding", "refund_create"),
        ("I want my money back", "refund_create"),
        ("帮客户退款", "refund_create"),
        ("开一张发票", "invoice_create"),
        ("张三还在职吗", "employee_list"),
        ("staff", "employee_list"),
        ("createInvoice", "invoice_create"),
        ("ＩＮＶＯＩＣＥ", "invoice_create"),
        ("github", "repository_list"),
        ("cafes", "menu_list"),
        ("invoice \ud83d \x00", "invoice_create"),
    ],
)
def test_a_tool_is_found_in_the_users_words(store, query, name):
    assert store.names(query)[0] == name


def test_an_exact_name_ranks_first(everything):
    for name in everything.surface.tools:
        for query in (name, f" `{name.upper()}` ", f"use {name} for the customer's order"):
            first = everything.found(query).hits[0]
            assert (first.capability.name, first.score) == (name, 1)


@pytest.mark.parametrize(
    "query", ["zxqv wibble", "photosynthesis in ferns", "今天天气怎么样", "the of and", "?!", "", "🙂"]
)
def test_a_query_that_matches_nothing_has_no_hits(store, query):
    assert store.names(query) == []


@pytest.mark.parametrize("query", ["What can you do?", "help", "which tools do you have", "你能做什么？", "有哪些功能"])
def test_asking_what_there_is_gets_the_overview(store, query):
    found = store.found(query)
    assert found.overview and not found.hits


@pytest.mark.parametrize("query", ["what can you do about a refund", "help me create an invoice", "你能做什么退款"])
def test_a_task_is_no_overview(store, query):
    found = store.found(query)
    assert found.hits and not found.overview


def test_a_long_query_is_cut(store):
    assert store.names("invoice " + "x " * 500_000 + "refund") == store.names("invoice " + "x " * 600)


@pytest.mark.parametrize(
    "query", ["list my orders, then create an invoice and look up a customer", "列出订单，然后创建发票，再搜索客户"]
)
def test_each_step_gets_a_tool(store, query):
    assert set(store.names(query, limit=3)) == {"order_list", "invoice_create", "customer_search"}


def test_a_tool_that_needs_an_id_brings_its_finder(store):
    first, second = store.found("money back", limit=2).hits
    assert (first.capability.name, second.capability.name) == ("refund_create", "order_list")
    assert "finds the id for refund_create" in second.why
    assert first.ids_from == {"id": "order_list"}


def test_a_hidden_finder_is_not_brought(store, surface_with):
    surface = surface_with(tool for tool in store.surface.tools.values() if tool.name != "order_list")
    assert "order_list" not in repr(
        [(hit.capability.name, hit.why, hit.ids_from) for hit in store.found("refund", 8, surface).hits]
    )


def test_a_hit_says_which_words_matched(store):
    assert "money back" in store.found("I want my money back").hits[0].why


def test_tools_outside_the_surface_change_nothing(everything, searcher_of, surface_with):
    chance = random.Random(1)
    tools = list(everything.surface.tools.values())
    queries = [text for tool in tools for text in (tool.name, tool.description, *tool.keywords[-1:], tool.name[1:])]
    for size in (0, 1, 7, 25):
        alone = searcher_of(chance.sample(tools, size))
        for query in chance.sample(queries, 40):
            assert everything.found(query, 12, alone.surface) == alone.found(query, 12), query


def test_a_common_word_is_scored_for_each_surface_by_itself(searcher_of, tools_of):
    """The match of such a word is kept from one search to the next."""
    nouns = "order", "invoice", "customer"
    tools = tools_of(
        {f"GET /{noun}s/{at}": (f"{noun}_{at}", f"Get a {noun} record") for noun in nouns for at in range(COMMON // 2)}
    )
    everything = searcher_of(tools)
    orders, others = ([tool for tool in tools if ("order" in tool.name) == wanted] for wanted in (True, False))
    parts = [searcher_of(part) for part in (orders[:9] + others[:3], others, [])]
    for alone in parts * 2:
        for query in ("record", "order record", "find an invoice record and then an order"):
            assert everything.found(query, 12, alone.surface) == alone.found(query, 12), query
            assert len(everything.names(query, 12)) == 12


def test_keywords_examples_and_the_source_count(searcher_of, tools_of):
    tools = tools_of({"GET /a": ("first", "One", {"keywords": ["flumph"]})})
    tools += tools_of({"GET /b": ("second", "Two", {"examples": ["frob the widget"]})})
    tools += tools_of({"GET /c": ("third", "Three")}, source="zendesk")
    searcher = searcher_of(tools)
    assert [searcher.names(query)[0] for query in ("flumph", "frob", "zendesk")] == ["first", "second", "third"]


def test_a_project_extends_the_glossary(searcher_of, tools_of, store):
    searcher = searcher_of(tools_of(STORE), glossary={"invoice": ["pink slip", "粉单"]})
    assert store.names("pink slip") == []
    assert searcher.names("pink slips")[0] == searcher.names("要粉单")[0] == "invoice_create"


def test_priority_breaks_a_tie_and_never_beats_relevance(searcher_of, tools_of):
    searcher = searcher_of(
        tools_of(
            {
                "GET /1/orders": ("order_list_1", "List orders"),
                "GET /2/orders": ("order_list_2", "List orders", {"priority": 5}),
                "GET /notes": ("note_list", "List notes, such as those about orders", {"priority": 100}),
            }
        )
    )
    assert searcher.names("list orders") == ["order_list_2", "order_list_1", "note_list"]
