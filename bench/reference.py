"""Measures the Python reference inside one process, for `make bench`.

Usage: reference.py run DEFINITION INPUTS | validate RECORD
Prints the CPU seconds of each of several calls, as a JSON array.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import openverify


def cpu_seconds(call: Callable[[], object], times: int) -> list[float]:
    call()  # The first call pays for imports and caches.
    samples = []
    for _ in range(times):
        start = time.process_time()
        call()
        samples.append(time.process_time() - start)
    return samples


def main(job: str, *files: str) -> None:
    texts = [Path(file).read_text(encoding="utf-8") for file in files]
    if job == "run":
        relay = openverify.Relay()
        definition, inputs = openverify.parse_definition(texts[0]), json.loads(texts[1])
        samples = cpu_seconds(lambda: relay.run_sync(definition, inputs=inputs).to_json(), 3)
    else:
        samples = cpu_seconds(lambda: openverify.parse_run_record(texts[0]), 21)
    print(json.dumps(samples))


if __name__ == "__main__":
    main(*sys.argv[1:])
