import asyncio
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.providers.framing import JSON_LINES, SERVER_SENT

LINES = st.text(st.sampled_from("a: é\u2028\x85\x0b\x0c\x1c😀"), max_size=5)
EVENTS = st.tuples(st.sampled_from(["", "error"]), st.lists(LINES, min_size=1, max_size=3))
CUTS = st.sets(st.integers(1, 200))


def read(framing, text, cuts):
    data = text.encode()
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})

    async def chunks():
        for start, end in pairwise(edges):
            yield data[start:end]

    async def events():
        return [event async for event in framing.events(chunks())]

    return asyncio.run(events())


@given(st.lists(EVENTS, max_size=4), st.sampled_from(["\n", "\r", "\r\n"]), CUTS)
def test_server_sent_events_are_read_wherever_the_stream_is_cut(events, ending, cuts):
    lines = []
    for name, data in events:
        lines += [": a comment", "id: 1"]
        lines += [f"event:{name}"] if name else []
        lines += [f"data: {line}" for line in data]
        lines.append("")
    lines.append("data: never completed")
    text = "".join(line + ending for line in lines)
    expected = [(name or "message", "\n".join(data)) for name, data in events]
    assert read(SERVER_SENT, text, cuts) == expected


@given(st.lists(LINES, min_size=1, max_size=4), CUTS)
def test_json_lines_are_read_wherever_the_stream_is_cut(lines, cuts):
    events = read(JSON_LINES, "\n".join(lines), cuts)
    assert [event.data for event in events] == lines
