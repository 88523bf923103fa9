#!/usr/bin/env python3
"""Check the stand-in's logs of exchanges against GitHub's OpenAPI description.

Requests must name a known operation and fit its parameters and body. Answers must have a
documented status and fit its schema, unless a fault switch made them. A request with the header
`x-meant-to-fail` may break the description, but must then have been refused.
"""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from jsonschema import Draft4Validator, FormatChecker
from jsonschema.exceptions import best_match

Json = Any

# GitHub documents these for the whole API, and lists them under few operations.
GENERAL_STATUSES = {301, 304, 307, 400, 401, 403, 404, 429}
# Seen by users of the live service, but absent from the description.
REPORTED_STATUSES = {("actions/create-workflow-dispatch", 422)}
PARAMETERS_WITH_SLASHES = {"path", "ref"}
GRAPHQL_PATHS = {"/graphql", "/api/graphql"}
UNCHECKED = "(skipped: GraphQL, which OpenAPI does not describe)"
MEANT_TO_FAIL = "x-meant-to-fail"
MOST_PROBLEMS_SHOWN = 50
DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    pattern: re.Pattern[str]
    definition: Json


def plain_schema(node: Json) -> Json:
    """Rewrite OpenAPI's `nullable` as JSON Schema, and `oneOf` as `anyOf`.

    GitHub's alternatives overlap: every 409 of a file write fits both that it lists.
    """
    if isinstance(node, list):
        return [plain_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    plain = {key: plain_schema(value) for key, value in node.items()}
    if "oneOf" in plain:
        plain["anyOf"] = plain.pop("oneOf")
    if node.get("nullable") is True:
        return {"anyOf": [plain, {"type": "null"}]}
    return plain


def path_pattern(template: str) -> re.Pattern[str]:
    def group(match: re.Match[str]) -> str:
        name = match[1]
        return f"(?P<{name}>{'.*' if name in PARAMETERS_WITH_SLASHES else '[^/]+'})"

    return re.compile(re.sub(r"\{(\w+)\}", group, template))


class Description:
    def __init__(self, path: Path) -> None:
        self.document = plain_schema(json.loads(path.read_bytes()))
        formats = FormatChecker(formats=())
        formats.checks("date-time")(
            lambda value: not isinstance(value, str) or bool(DATE_TIME.fullmatch(value))
        )
        self.validator = Draft4Validator(self.document, format_checker=formats)
        self.operations = [
            Operation(entry["operationId"], method.upper(), path_pattern(path), entry)
            for path, methods in self.document["paths"].items()
            for method, entry in methods.items()
        ]

    def resolve(self, node: Json) -> Json:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def find(self, exchange: Json) -> tuple[Operation, dict[str, str]] | None:
        # A renamed repository redirects to its id, where the same operations are served.
        path = re.sub(r"^/repositories/\d+", "/repos/owner/name", exchange["path"])
        for operation in self.operations:
            match = operation.pattern.fullmatch(path)
            if match and operation.method == exchange["method"]:
                return operation, {k: unquote(v) for k, v in match.groupdict().items()}
        return None

    def misfit(self, what: str, value: Json, schema: Json) -> Iterator[str]:
        error = best_match(self.validator.evolve(schema=schema).iter_errors(value))
        if error:
            yield f"{what}, at {error.json_path}: {error.message[-200:]}"

    def body_misfit(self, what: str, body: str, schema: Json) -> Iterator[str]:
        try:
            yield from self.misfit(what, json.loads(body), schema)
        except json.JSONDecodeError:
            yield f"{what} is not JSON"

    def request_problems(
        self, operation: Operation, in_path: dict[str, str], exchange: Json
    ) -> Iterator[str]:
        if "user-agent" not in exchange["headers"]:
            yield "the request has no User-Agent"
        declared = map(self.resolve, operation.definition.get("parameters", []))
        schemas = {(it["in"], it["name"]): it["schema"] for it in declared}
        given = [("path", *pair) for pair in in_path.items()]
        given += [("query", *pair) for pair in parse_qsl(exchange["query"])]
        for place, name, text in given:
            if (schema := schemas.get((place, name))) is None:
                yield f"unknown parameter {name}"
            elif name != "created":  # Declared as an instant, but documented as a range.
                typed = schema.get("type") in {"integer", "boolean"}
                check = self.body_misfit if typed else self.misfit
                yield from check(f"parameter {name}", text, schema)

        body = operation.definition.get("requestBody", {})
        if body and (exchange["body"] or body.get("required")):
            schema = body["content"]["application/json"]["schema"]
            yield from self.body_misfit("the request", exchange["body"], schema)

    def answer_problems(self, operation: Operation, answer: Json) -> Iterator[str]:
        status, body = answer["status"], answer["body"]
        if documented := operation.definition["responses"].get(str(status)):
            content = self.resolve(documented).get("content", {})
            schema = content.get("application/json", {}).get("schema")
        elif status in GENERAL_STATUSES or (operation.name, status) in REPORTED_STATUSES:
            error = {"$ref": "#/components/schemas/basic-error"}
            schema = None if status == 304 else error
        else:
            yield f"{status} is not a documented status"
            return
        if schema is None:
            if body:
                yield f"the {status} should have no body"
        elif ".raw" not in answer["headers"].get("content-type", ""):
            yield from self.body_misfit(f"the {status}", body, schema)

    def check(self, exchange: Json) -> tuple[str | None, list[str]]:
        """Give the operation's name, and what is wrong with the exchange."""
        answer = exchange["response"]
        refused = answer is not None and answer["status"] >= 400
        excused = refused and MEANT_TO_FAIL in exchange["headers"]
        if (found := self.find(exchange)) is None:
            if exchange["path"] in GRAPHQL_PATHS:
                return UNCHECKED, []
            return None, [] if excused else ["unknown operation"]
        problems = [] if excused else list(self.request_problems(*found, exchange))
        if not exchange["fault"]:
            problems += self.answer_problems(found[0], answer)
        return found[0].name, problems


def exchanges(logs: list[Path]) -> Iterator[tuple[str, Json]]:
    for log in logs:
        for path in sorted(log.glob("*.jsonl")) if log.is_dir() else [log]:
            with path.open(encoding="utf-8") as lines:
                for number, line in enumerate(lines, start=1):
                    yield f"{path}:{number}", json.loads(line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="the OpenAPI description, as JSON")
    parser.add_argument("logs", type=Path, nargs="+", help="logs, or folders of them")
    parser.add_argument(
        "--every-operation",
        action="store_true",
        help="also fail if an operation never succeeded",
    )
    args = parser.parse_args()

    description = Description(args.spec)
    seen: Counter[str | None] = Counter()
    forged: Counter[str | None] = Counter()
    succeeded: set[str | None] = set()
    problems: list[str] = []
    for place, exchange in exchanges(args.logs):
        name, found = description.check(exchange)
        seen[name] += 1
        if exchange["fault"]:
            forged[name] += 1
        elif exchange["response"]["status"] < 300:
            succeeded.add(name)
        request = f"{exchange['method']} {exchange['path']}"
        problems += [f"{place}: {request}: {problem}" for problem in found]

    print("exchanges  faults  operation")
    for name in sorted(operation.name for operation in description.operations):
        if seen[name]:
            print(f"{seen[name]:9}  {forged[name]:6}  {name}")
        if args.every_operation and name not in succeeded:
            problems.append(f"{name} never succeeded")
    if seen[UNCHECKED]:
        print(f"{seen[UNCHECKED]:9}  {forged[UNCHECKED]:6}  {UNCHECKED}")
    if not seen:
        problems.append("the logs hold no exchange")
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        print(problem, file=sys.stderr)
    print(f"{seen.total()} exchanges, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
