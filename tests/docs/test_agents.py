import json

import pytest

from tests.docs.pages import blocks_of


@pytest.mark.anyio
async def test_the_guides_loop_keeps_a_tool_for_the_next_turn_and_calls_it(served):
    guide = {}
    exec(blocks_of("agents.md", "python")[0].text, guide)
    call = {"id": "t-1", "type": "function", "function": {"name": "ticket_create", "arguments": '{"title": "Late"}'}}
    replies = iter([{"content": "Shall I?"}, {"tool_calls": [call]}, {"content": "Done."}])

    async def ask_model(messages, tools):
        assert "After-sales assistant" in messages[0]["content"]
        assert "ticket_create" in [tool["function"]["name"] for tool in tools]
        return {"role": "assistant"} | next(replies)

    client, messages, saved = served.client(), [], None
    for words in ("open a ticket", "yes"):
        messages.append({"role": "user", "content": words})
        saved = json.loads(
            json.dumps(await guide["answer"](client.url, client.token, "c-1", saved, messages, ask_model))
        )
    assert [message.get("content") for message in messages[-2:]] == ['{"id":"7"}', "Done."]
    assert [request.json["title"] for request in served.project.api.requests] == ["Late"]
