"""The operations that a request names: a GraphQL operation, a JSON-RPC method, or a form's `action` field."""

import re
from typing import Any, NamedTuple

from . import bodies
from .guesses import OPERATION_FIELD, OPERATION_NAME
from .requests import NAMING_HEADERS, SOCKET, Request

_BUTTONS = ("submit", "commit")
_GRAPHQL_FIELDS = ("query", "payload.query")
_GRAPHQL_START = re.compile(r"\s*(?:#.*\s+)*(?:query|mutation|subscription|fragment|\{)")


class GraphQL(NamedTuple):
    kind: str  # query, mutation or subscription; "" if it is not known which operation would run
    name: str = ""
    roots: tuple[str, ...] = ()  # the top-level fields, which are what the server runs


class Call(NamedTuple):
    """One operation of a request. A batch has several."""

    fields: bodies.Fields  # of its body, and of the request's query and operation headers
    graphql: GraphQL | None
    on_socket: bool

    @property
    def named_by(self) -> bodies.Fields:
        """The fields that name the operation."""
        named = [field for field in self.fields if OPERATION_NAME.fullmatch(field[0]) or field[0] in NAMING_HEADERS]
        if not named and self.on_socket:
            named = shallowest([each for each in self.fields if OPERATION_FIELD.search(each[0]) or each[0] == "0.0"])
        return [field for field in named if field[0].lower() not in _BUTTONS] or named

    @property
    def spellings(self) -> list[list[str]]:
        """For each thing that the call runs, the ways of naming it. Empty if the call names no operation."""
        if (graphql := self.graphql) is None:
            return [[value, name, f"{name}={value}"] for name, value in self.named_by]
        # An operation's name says nothing about a second field that runs under it.
        kind, name = graphql.kind, graphql.name if len(graphql.roots) == 1 else ""
        by_name = [name, f"{kind} {name}"] if name else []
        return [[root, f"{kind} {root}", f"{kind} {name} {{ {root}(", *by_name] for root in graphql.roots] or [[]]


def calls(request: Request) -> list[Call]:
    shared, batch = [*request.headers, *request.query], request.json
    if isinstance(batch, list) and batch and all(isinstance(each, dict) for each in batch):
        own = [bodies.flatten(each) for each in batch]
    elif "application/graphql" in request.content_type and request.json is None:
        own = [[("query", request.text)]]
    else:
        own = [request.fields]
    return [Call([*shared, *each], _graphql([*shared, *each]), request.method == SOCKET) for each in own]


def shallowest(fields: bodies.Fields) -> bodies.Fields:
    depth = min((name.count(".") for name, _ in fields), default=0)
    return [field for field in fields if field[0].count(".") == depth]


def _graphql(fields: bodies.Fields) -> GraphQL | None:
    texts = [value for name, value in fields if name in _GRAPHQL_FIELDS and _GRAPHQL_START.match(value)]
    names = {value for name, value in fields if name.endswith("operationName") and value not in ("", "null")}
    found = [parse_graphql(text, next(iter(names), "")) for text in texts]
    return GraphQL("") if any(found) and (len(texts) > 1 or len(names) > 1) else next(iter(found), None)


def parse_graphql(text: str, wanted: Any) -> GraphQL | None:
    """Returns the operation that a server would run, or None if the text is not GraphQL."""
    # Slow to import, and most sites never need it.
    from graphql import FieldNode, GraphQLSyntaxError, OperationDefinitionNode, parse

    try:
        definitions = parse(text, no_location=True).definitions
    except (GraphQLSyntaxError, RecursionError):
        return None
    operations = [each for each in definitions if isinstance(each, OperationDefinitionNode)]
    if wanted:
        operations = [each for each in operations if each.name and each.name.value == wanted]
    if len(operations) != 1:  # Servers differ in which one they would run.
        return GraphQL("")
    operation = operations[0]
    roots = [each.name.value if isinstance(each, FieldNode) else "..." for each in operation.selection_set.selections]
    name = operation.name.value if operation.name else ""
    return GraphQL(operation.operation.value, name, tuple(root for root in roots if root != "__typename"))
