"""A stdio provider that needs only the standard library.

It offers com.example.max_words, as main.go does, and serves one request at a
time. To make it yours, change MANIFEST, check_arguments and evaluate.
"""

import json
import re
import sys
from typing import Any

Object = dict[str, Any]

CAPABILITY = "com.example.max_words"
MANIFEST: Object = {
    "provider_id": CAPABILITY,
    "provider_version": "1",
    "supported_contract_versions": ["0.1"],
    "supported_vcp_versions": ["draft"],
    "capabilities": [
        {
            "capability_id": CAPABILITY,
            "capability_version": "1",
            "vcp_version": "draft",
            "input_schema": {
                "type": "object",
                "properties": {"text": {"type": "string"}},
                "required": ["text"],
            },
            "config_schema": {
                "type": "object",
                "properties": {"limit": {"type": "integer"}},
                "required": ["limit"],
            },
            "output_schema": {"type": "object", "required": ["result"]},
            "lifecycle_features": {
                "streaming": False,
                "cancellation": False,
                "deadlines": False,
                "resource_reporting": False,
            },
        }
    ],
}


class Refusal(Exception):
    """A request that is turned down before any work is done."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.error = {
            "code": -32602 if code == "INVALID_INVOCATION" else -32000,
            "message": message,
            "data": {"code": code, "message": message},
        }


def check_arguments(inputs: Any, config: Any) -> None:
    """Enforce the two schemas of the manifest."""
    if not isinstance(inputs, dict) or not isinstance(inputs.get("text"), str):
        raise Refusal("INVALID_INPUT", "text must be a string")
    limit: Any = config.get("limit") if isinstance(config, dict) else None
    if type(limit) not in (int, float) or limit % 1:  # JSON Schema counts 3.0 as whole
        raise Refusal("INVALID_CONFIG", "limit must be an integer")


def evaluate(inputs: Object, config: Object) -> Object:
    """Return the output ports. A text that is too long is a FAIL, not an error."""
    words, limit = len(inputs["text"].split()), config["limit"]
    result: Object = {
        "protocol": "draft",
        "disposition": "EXECUTED",
        "execution_outcome": "SUCCESS",
        "applicability": "APPLICABLE",
        "determination": "KNOWN",
        "verdict": "FAIL" if words > limit else "PASS",
    }
    if words > limit:
        result["evidence"] = [{"message": f"{words} words, and the limit is {limit}"}]
    return {"result": result}


def check_invocation(call: Object) -> None:
    if call.get("contract_version", "0.1") != "0.1":
        raise Refusal("CONTRACT_VERSION_UNSUPPORTED", "only 0.1 is supported")
    # A deadline or a resource_budget is refused too, since neither is honoured.
    if call.keys() - {"context", "extensions"} != {
        "invocation_id",
        "contract_version",
        "capability_id",
        "capability_version",
        "vcp_version",
        "input",
        "config",
    }:
        raise Refusal("INVALID_INVOCATION", "a field is missing or not supported")
    if call["capability_id"] != CAPABILITY:
        raise Refusal("CAPABILITY_UNAVAILABLE", "no such capability")
    if call["capability_version"] != "1":
        raise Refusal("CAPABILITY_VERSION_UNSUPPORTED", "no such version")
    if call["vcp_version"] != "draft":
        raise Refusal("INVALID_INVOCATION", "only the VCP version draft is supported")
    check_arguments(call["input"], call["config"])


class Session:
    def __init__(self) -> None:
        self.initialized = False
        self.seen: set[str] = set()
        self.finished: set[str] = set()

    def respond(self, method: str, params: Object) -> Object:
        """Return the result or the error member of a response."""
        methods = {
            "initialize": self.initialize,
            "invoke": self.invoke,
            "cancel": self.cancel,
        }
        if method not in methods:
            return {"error": {"code": -32601, "message": "no such method"}}
        try:
            if self.initialized == (method == "initialize"):
                raise Refusal("PROTOCOL_VIOLATION", "initialize comes first, and once")
            return {"result": methods[method](params)}
        except Refusal as refusal:
            return {"error": refusal.error}

    def initialize(self, params: Object) -> Object:
        if "0.1" not in params["supported_contract_versions"]:
            raise Refusal("CONTRACT_VERSION_UNSUPPORTED", "only 0.1 is supported")
        self.initialized = True
        return {"contract_version": "0.1", "manifest": MANIFEST}

    def invoke(self, call: Object) -> Object:
        name = call.get("invocation_id", "")
        if name in self.seen:
            raise Refusal("PROTOCOL_VIOLATION", "the invocation id was used before")
        self.seen.add(name)
        check_invocation(call)
        self.finished.add(name)
        try:
            output = evaluate(call["input"], call["config"])
        except Exception as cause:  # noqa: BLE001 - an accepted call needs an Outcome
            error = {"code": "com.example.failed", "message": repr(cause)}
            return {"invocation_id": name, "state": "ERROR", "error": error}
        return {"invocation_id": name, "state": "COMPLETED", "output": output}

    def cancel(self, params: Object) -> None:
        # Requests are served in turn, so nothing is ever running here.
        if params.get("invocation_id") not in self.finished:
            raise Refusal("PROTOCOL_VIOLATION", "no such invocation")


def read_frame() -> bytes | None:
    """Return the next body, or None when the session is over."""
    line = sys.stdin.buffer.readline()
    if not line:
        return None
    header = re.fullmatch(rb"(?i)content-length: (\d+)\r\n", line)
    if not header or sys.stdin.buffer.readline() != b"\r\n":
        sys.exit("a frame has a bad header")
    return sys.stdin.buffer.read(int(header[1]))


def write_frame(message: Object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def main() -> None:
    session = Session()
    while (body := read_frame()) is not None:
        try:
            request = json.loads(body)
        except ValueError:
            write_frame({"id": None, "error": {"code": -32700, "message": "not JSON"}})
            sys.exit(1)
        response = session.respond(request["method"], request["params"])
        write_frame({"id": request["id"], **response})


if __name__ == "__main__":
    main()
