"""Answer requests with the reference implementation, one JSON object to a line.

Documents travel as strings, so that each side parses the other's own bytes.
A reply has a nonempty "code" when the reference refuses, or when it crashes.
"""

import json
import sys
from typing import Any

from openverify import ProtocolError, Relay, inspect_definition, serialize
from openverify.model import ExecutionObservation, VerificationDefinition
from openverify.relay import RuntimeConfig, provider
from openverify.standard import standard_catalog
from openverify.validation import parse_object

type Object = dict[str, Any]

SCHEMAS: Object = {
    "com.example.script": True,
    "com.example.strict": {"properties": {"forbidden": False}},
}


async def play(inputs: Object, config: Object) -> ExecutionObservation:
    """Do what the config says, as its twin in package randomgraph does."""
    observation = {key: config[key] for key in ("evidence", "usage") if key in config}
    match config.get("fail"):
        case "panic":
            raise RuntimeError("scripted panic")
        case "error":
            observation["error"] = {"code": "SCRIPTED", "message": "scripted error"}
        case _:
            echo = {"echo": inputs} if config.get("echo") else {}
            observation["outputs"] = config["outputs"] | echo
    return ExecutionObservation.model_validate(observation)


def scripted_relay() -> Relay:
    """Return a serial runtime with the standard and the scripted providers."""
    catalog = standard_catalog()
    for name, schema in SCHEMAS.items():
        decorate = provider(
            provider_id=name,
            capability_id=name,
            kind="DERIVE",
            input_schema=schema,
            config_schema=schema,
            output_schema=schema,
        )
        catalog.register(decorate(play))
    return Relay(catalog=catalog, config=RuntimeConfig(max_concurrency=1, timeout=600))


def answer(relay: Relay, request: Object) -> Object:
    """Carry out one request."""
    if request["op"] == "run":
        run = relay.run_sync(
            request["document"],
            inputs=request["inputs"],
            opportunity_id=request["opportunity_id"],
        )
        return {"document": run.to_json()}
    parsed = parse_object(request["type"], request["document"].encode())
    reply: Object = {"document": serialize(parsed)}
    if isinstance(parsed, VerificationDefinition):
        reply["inspection"] = inspect_definition(parsed)
    return reply


def main() -> None:
    """Serve until stdin ends."""
    relay = scripted_relay()
    for line in sys.stdin:
        try:
            reply = answer(relay, json.loads(line))
        except ProtocolError as error:
            reply = {"code": error.code, "message": str(error)}
        except Exception as error:  # noqa: BLE001 - a crash is an answer to compare
            reply = {"code": "CRASH", "message": repr(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
