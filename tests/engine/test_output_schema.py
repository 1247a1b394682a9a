import json

import pytest

from lumi_actors.checks.output_schema import output_in
from lumi_actors.messages.errors import Refused
from lumi_actors.testing.scripted_model import call, finish, say, write

SCHEMA = {
    "type": "object",
    "properties": {"count": {"$ref": "#/$defs/count"}},
    "required": ["count"],
    "$defs": {"count": {"type": "integer"}},
}


@pytest.fixture
def schema(project):
    saved_on_windows = "\ufeff" + json.dumps(SCHEMA, indent=2).replace("\n", "\r\n")
    return ["--output-schema", str(project.at_home("schema.json", saved_on_windows))]


def test_the_agent_is_sent_back_until_its_answer_fits(project, model, schema):
    as_an_object = call("attempt_completion", result={"count": 3})
    model.play("agent", say("Three."), finish('{"count": "3"}'), as_an_object)
    assert project.run("Count.", *schema).result["output"] == {"count": 3}
    assert '"required":["count"]' in model.first()[0]
    assert "cannot be read as JSON" in model.told()[0]
    assert "$.count: '3' is not of type 'integer'" in model.told()[1]


def test_each_lane_has_an_output_and_one_with_none_does_not_land(project, model, schema):
    model.play("good", write("good", ""), say('```json\n{"count": 1}\n```'))
    model.play("bad", write("bad", ""))
    result = project.run("--yes", *schema, *project.job(good={}, bad={})).result
    assert [lane["output"] for lane in result["lanes"]] == [{"count": 1}, None]
    assert result["changed"] == ["good"]
    assert '"required":["count"]' in model.first("good")[1]


def test_a_file_that_is_not_json_is_refused_by_name(project):
    ended = project.run("Count.", "--output-schema", str(project.at_home("schema.json", "{")))
    assert ended.code == 2
    assert "schema.json" in ended.err


@pytest.mark.parametrize("answer", ["NaN", str(10**30), "[" * 5000 + "]" * 5000, "{} and more"])
def test_what_cannot_be_passed_on_as_json_is_refused(answer):
    with pytest.raises(Refused, match="cannot be read as JSON"):
        output_in(answer, "{}")
