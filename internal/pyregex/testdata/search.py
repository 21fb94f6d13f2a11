"""Answer with Python's re for a JSON list of {pattern, texts} on stdin.

Each answer is null for a refused pattern, or else one boolean for each text.
"""

import json
import re
import sys
import warnings


def search(pattern: str, texts: list[str]) -> list[bool] | None:
    """Search each text, or return None if the pattern does not compile."""
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, ValueError):
        return None
    return [compiled.search(text) is not None for text in texts]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases = json.load(sys.stdin.buffer)
    json.dump([search(case["pattern"], case["texts"]) for case in cases], sys.stdout)
