"""Holding a final answer to the user's JSON Schema. Nothing is ever fetched for one."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from lumi_actors.messages.errors import BadUsage, Refused
from lumi_actors.messages.text import one_line

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

MAX_SCHEMA_BYTES = 100_000
_SHOWN_FAULTS = 10
_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)


def schema_text(schema: object) -> str:
    """The form in which a task stores it. A schema that cannot be used is refused."""
    from jsonschema import SchemaError  # which takes long to import, and few tasks need

    if not isinstance(schema, dict):
        raise BadUsage("a JSON Schema is an object")
    try:
        text = msgspec.json.encode(schema)
        if len(text) > MAX_SCHEMA_BYTES:
            raise BadUsage(f"the schema is larger than {MAX_SCHEMA_BYTES // 1000} kB")
        _validator_class(schema).check_schema(schema)
        _check_references(schema)
    except SchemaError as error:
        raise BadUsage(f"not a JSON Schema: {error.json_path}: {one_line(error.message)}") from None
    except (TypeError, RecursionError) as error:
        raise BadUsage(f"not a JSON Schema: {error}") from None
    return text.decode()


def instruction(schema: str) -> str:
    return (
        "A program reads your final answer. So the result that you complete with must be one JSON"
        f" value and nothing else, valid under this JSON Schema:\n{schema}"
    )


def output_in(answer: str, schema: str) -> Any:
    """Raises `Refused` with what is wrong."""
    from referencing import Registry

    fenced = _FENCED.fullmatch(answer.strip())
    rules = msgspec.json.decode(schema)
    try:
        output = msgspec.json.decode(fenced[1] if fenced else answer)
        msgspec.msgpack.encode(output)  # as it will travel, which a huge number cannot
        found = _validator_class(rules)(rules, registry=Registry()).iter_errors(output)
        faults = [
            f"{fault.json_path}: {one_line(fault.message, 300)}"
            for fault in islice(found, _SHOWN_FAULTS)
        ]
    except (msgspec.DecodeError, OverflowError, RecursionError) as error:
        raise Refused(f"The result cannot be read as JSON: {error}.") from None
    if faults:
        raise Refused("\n".join(["The result does not fit the schema.", *faults]))
    return output


def _validator_class(schema: dict[str, Any]) -> type["Validator"]:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, default=Draft202012Validator)


def _check_references(schema: dict[str, Any]) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    for resolver, reference in _references(Registry[Any]().resolver_with_root(root), root):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise BadUsage(f"$ref {one_line(reference)!r} is not in the schema itself") from None


def _references(resolver: Any, resource: Any) -> Iterator[tuple[Any, str]]:
    """Each with the resolver that knows its base."""
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and keyword in resource.contents:
            yield resolver, resource.contents[keyword]
    for inner in resource.subresources():
        yield from _references(resolver.in_subresource(inner), inner)
