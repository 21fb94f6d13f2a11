"""Prints "valid" for each run record on stdin, until the reference's validator refuses one."""

import sys

import openverify

for line in sys.stdin:
    openverify.parse_run_record(line)
    print("valid", flush=True)
