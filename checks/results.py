"""What a run says of each claim: its verdict, and its standing given the claims that it uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

HOLDS = ("proved", "supported")
VERDICTS = (*HOLDS, "refuted", "undecided", "inapplicable", "error")
EVIDENCE = ("exact", "enclosure", "high-precision", "sampled")  # strongest first
FALSE_ALARM_BUDGET = 1e-3
CORRECTED = "/corrected"


@dataclass(frozen=True, kw_only=True)
class Result:
    """One row of a report: the claim's data, then what was found. Every field is JSON-ready."""

    id: str
    title: str
    statement: str
    place: str
    kind: str
    reading: str
    hypotheses: list[str]
    uses: list[str]
    expected: str | None
    fault: str | None
    note: str
    verdict: str
    summary: str
    evidence: str | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    witness: dict[str, Any] | None = None
    experiments: list[dict[str, Any]] = field(default_factory=list)
    false_alarm: float = 0.0
    traceback: str | None = None
    standing: str | None = None
    rests_on: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    seconds: float = field(default=0.0, compare=False)

    def __repr__(self) -> str:
        return f"<{self.id} is {self.verdict}: {self.summary}>"

    @property
    def holds(self) -> bool:
        """Whether the verdict is `proved` or `supported`."""
        return self.verdict in HOLDS

    @property
    def ok(self) -> bool:
        """Whether the verdict is the ledger's. For a chosen activation the ledger expects only that nothing crashes."""
        return self.verdict != "error" and self.expected in (None, self.verdict)


def with_standing(results: Sequence[Result]) -> list[Result]:
    """Add to each result the refuted claims under its proof, those that this run left open, and its standing.

    A claim that holds `stands` if nothing under it is refuted. Otherwise it is `repaired` if each refuted step has a
    correction that holds, and has a `gap` if not. The others are `false`, `open` or `inapplicable`.
    """
    rows = {row.id: row for row in results}

    def is_mended(id: str) -> bool:
        return id + CORRECTED in rows and rows[id + CORRECTED].holds

    def settle(row: Result) -> Result:
        under = list(row.uses)
        for id in under:  # grows as it is read
            under += [used for used in (rows[id].uses if id in rows else ()) if used not in under]
        refuted = [id for id in under if id in rows and rows[id].verdict == "refuted"]
        unchecked = [id for id in under if id not in refuted and not (id in rows and rows[id].holds)]
        if row.holds:
            standing = "stands" if not refuted else "repaired" if all(map(is_mended, refuted)) else "gap"
        else:
            standing = {"refuted": "false", "inapplicable": "inapplicable"}.get(row.verdict, "open")
        return replace(row, standing=standing, rests_on=refuted, unchecked=unchecked)

    return [settle(row) for row in results]
