"""A provider written with the reference's own helper."""

import asyncio
from typing import Any

from openverify.relay import provider
from openverify.relay.adapters.server import serve_stdio


@provider(
    provider_id="com.example.python",
    capability_id="com.example.short",
    kind="EVALUATE",
    input_schema={
        "type": "object",
        "properties": {"text": {"type": "string"}},
        "required": ["text"],
    },
    config_schema={"type": "object"},
    output_schema={"type": "object"},
)
async def short(inputs: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    if inputs["text"] == "raise":
        raise ValueError("asked to")
    return {
        "result": {
            "protocol": "draft",
            "disposition": "EXECUTED",
            "execution_outcome": "SUCCESS",
            "applicability": "APPLICABLE",
            "determination": "KNOWN",
            "verdict": "PASS" if len(inputs["text"]) <= 5 else "FAIL",
        }
    }


asyncio.run(serve_stdio(short))
