"""Every claim of the ledger, in the quick profile. The checks are the ones that `widelimit verify` runs."""

import json

import pytest
from latex2mathml.converter import convert

from widelimit.checks import replay
from widelimit.checks.ledger import select
from widelimit.checks.results import CORRECTED, FALSE_ALARM_BUDGET
from widelimit.checks.runs import STATISTICAL_CLAIMS
from widelimit.reports.plaintext import plain_text
from widelimit.reports.report import Report

LEDGER = {claim.id: claim for claim in select()}
each_claim = pytest.mark.parametrize("claim", LEDGER.values(), ids=LEDGER)


@each_claim
def test_verdict_is_the_expected_one_and_its_stored_witnesses_replay(claim, tmp_path):
    result = claim.require()
    assert result.false_alarm <= FALSE_ALARM_BUDGET / STATISTICAL_CLAIMS
    (tmp_path / "report.json").write_text(json.dumps(Report((result,), None, "quick", 0, {}).to_dict()))
    stored = Report.load(tmp_path)[claim.id]
    assert stored == result
    for finding in stored.findings:
        if witness := finding["witness"]:
            again = replay(witness["probe"], **witness["arguments"])
            assert again.holds is False
            assert again.text == finding["text"]


@each_claim
def test_data_is_complete(claim):
    assert claim.title and claim.statement and "$" not in claim.title
    assert set(claim.uses) <= LEDGER.keys()
    is_ours = claim.id.endswith(CORRECTED) or claim.id.startswith("X.")
    assert is_ours or claim.place
    assert not is_ours or claim.expected != "refuted"
    if claim.expected == "refuted":
        assert claim.fault and claim.note and claim.reading
        assert claim.id + CORRECTED in LEDGER
    for text in (claim.statement, claim.reading, claim.note):
        assert text.count("$") % 2 == 0
        assert all("\\" not in convert(formula) for formula in text.split("$")[1::2])
        assert "\\" not in plain_text(text)


def test_ids_are_unique_and_no_proof_is_circular():
    assert len(LEDGER) == len(select())
    settled = set()
    while ready := {id for id, claim in LEDGER.items() if settled >= set(claim.uses) & LEDGER.keys()} - settled:
        settled |= ready
    assert settled == LEDGER.keys()
