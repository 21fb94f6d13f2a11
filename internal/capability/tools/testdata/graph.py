"""Turn a list of calls on stdin into a definition with one node for each."""

import json
import sys

from openverify import Graph
from openverify.authoring import constant

graph = Graph("calls")
for i, call in enumerate(json.load(sys.stdin)):
    add = graph.evaluate if "result" in call["outputs"] else graph.derive
    add(
        f"n{i}",
        "openverify." + call["name"],
        config=call["config"],
        inputs={port: constant(value) for port, value in call["input"].items()},
        outputs={port: True for port in call["outputs"] if port != "result"},
    )
print(graph.to_json())
