#!/usr/bin/env python3
"""Writes docs/checks.md from the table of checks in the built dwarf-verify."""
import itertools
import json

from support import SOURCE, run, tool

PAGE = SOURCE / "docs/checks.md"
INTRODUCTION = """# The verifier's checks

Every check of [`dwarf-verify`](verifier.md), by topic. `dwarf-verify --explain ID` prints one.
This page is made from the table in `highlevel/src/verify/checks.def` by
`python3 tests/support/write_checks_page.py`.
"""


def listed_checks() -> list[dict[str, str]]:
    listing = run(tool("dwarf-verify"), "--list-checks", "--format=json").stdout
    return [json.loads(line) for line in listing.splitlines()]


def page_text() -> str:
    lines = [INTRODUCTION]
    for topic, checks in itertools.groupby(listed_checks(), lambda check: check["topic"]):
        lines += [f"## {topic}\n", "| Check | Severity | Meaning | Rule |", "|---|---|---|---|"]
        for check in checks:
            meaning = check["explanation"].replace("|", r"\|").replace("*", r"\*")
            lines.append(f"| `{check['check']}` | {check['severity']} | {meaning} "
                         f"| {check['clause']} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page_text())
