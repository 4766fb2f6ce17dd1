"""Prints a line for each test in CTest's JUnit report: passed, failed or skipped; its name; why it was skipped."""

import sys
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    name = case.attrib["name"]
    if case.attrib["status"] == "run":
        return f"passed {name}"
    # CTest also files a test whose program is missing under "skipped". That is a failure.
    skipped = case.find("skipped")
    if skipped is None or not skipped.attrib["message"].startswith("SKIP_"):
        return f"failed {name}"
    lines = case.findtext("system-out", "").strip().splitlines()
    why = next((line for line in lines if "skip" in line.lower()), lines[-1] if lines else "it cannot run here")
    return f"skipped {name} {why.removeprefix('skipped: ')}"


if __name__ == "__main__":
    for test_case in ElementTree.parse(sys.argv[1]).iter("testcase"):
        print(outcome(test_case))
