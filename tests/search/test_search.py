"""A seeded slice of each search of the evaluators' range. `make search` runs them with fresh seeds for half an hour."""

import runpy
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from widelimit.checks.engine.comparisons import Comparison
from widelimit.checks.engine.probes import Probes
from widelimit.checks.ledger import select

search = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("search.py"))))


@pytest.mark.parametrize("name", search.SEARCHES)
def test_a_slice_finds_no_wrong_number(name):
    chosen = search.SEARCHES[name]
    counts = Counter(search.outcome(chosen, [1, k], effort=0) for k in range(0, 60, 3))
    assert select(chosen.claim)
    assert not counts["violated"] and counts["held"] >= 5


def test_a_violation_fails_the_command_and_prints_its_replay(monkeypatch, capsys):
    @Probes("test_search")
    def always_wrong(tol):
        return Comparison(False, "sampled", "wrong")

    wrong = search.SEARCHES["digits"]._replace(probe=always_wrong, case=lambda draw: {"tol": draw.tol()})
    monkeypatch.setitem(search.SEARCHES, "digits", wrong)
    assert search.main(["digits", "--minutes", "1e-5"]) == 1
    assert "test_search.always_wrong" in capsys.readouterr().out


def test_a_case_that_never_ends_is_printed_with_its_place(monkeypatch, capsys):
    @Probes("test_search")
    def never_ends(tol):
        while True:
            time.sleep(0.01)

    endless = search.SEARCHES["digits"]._replace(probe=never_ends, case=lambda draw: {"tol": 1e-7})
    monkeypatch.setitem(search.SEARCHES, "digits", endless)
    search.main(["digits", "--minutes", "1e-5", "--patience", "1"])
    printed = capsys.readouterr().out
    assert "too slow, in never_ends" in printed and "1e-07" in printed
