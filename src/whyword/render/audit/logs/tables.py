"""Builds the tables of a log's audit, which the terminal, the page and the notebook all draw."""

from whyword.records.audit import Audit
from whyword.records.log_parts import Log
from whyword.render.audit.formatting import bounds, percent, quoted
from whyword.render.audit.logs.wording import slice_name
from whyword.render.audit.tables import AuditTable, TableCell


def steering(audit: Audit, most: int) -> AuditTable:
    rows = [
        [quoted(each["text"]), f"{each['rows']:,}", percent(each["overrides"]), percent(each["control"])]
        for each in audit.steering or ()
    ]
    return AuditTable(["Passage", "Rows", "Takes over", "Control"], rows, most, "strongest")


def slices(audit: Audit, most: int) -> AuditTable:
    evidence = audit.log["evidence"] if audit.log else {}
    rows = [
        [
            TableCell(slice_name(each), link=f"#slice-{index}" * (f"slice-{index}" in evidence)),
            TableCell(f"{each['rows']:,}"),
            TableCell(percent(1 - each["accuracy"]), bounds(1 - each["high"], 1 - each["low"])),
            TableCell(percent(1 - each["others"])),
        ]
        for index, each in enumerate(audit.slices or ())
    ]
    return AuditTable(["Where", "Rows", "Unsourced", "Elsewhere"], rows, most, "strongest")


def positions(log: Log, most: int) -> AuditTable:
    rows = [
        [
            str(each["position"]),
            *(f"{count:,}" for count in (each["rows"], each["used"], each["rows"] - each["used"])),
            percent(each["used"] / each["rows"]),
        ]
        for each in log["positions"]
    ]
    return AuditTable(["Position", "Rows", "Used", "In vain", "Share used"], rows, most, "first")
