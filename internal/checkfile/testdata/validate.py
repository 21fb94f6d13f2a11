"""Prints what the reference's validator says of each run record on stdin."""

import sys

import openverify

for line in sys.stdin:
    try:
        openverify.parse_run_record(line)
        print("valid")
    except Exception as error:
        print(repr(error))
