import json

import pandas as pd
import pytest

from stormwall.errors import InputError
from stormwall.interpret.answers import Rejected, checked_answer, unsupported_symbols
from stormwall.interpret.endpoint import Endpoint
from stormwall.interpret.evidence import motif_evidence
from stormwall.interpret.naming import name_motif

KEY = "test-key-0123456789"
EVIDENCE = {
    "markers": [{"gene": gene} for gene in ("CD8A", "GZMK", "CD40LG", "HLA-DRA")],
    "neighbours": [{"markers": ["COL1A1"]}],
}
PANEL = {"CD8A", "GZMK", "CD40LG", "HLA-DRA", "COL1A1", "CD4", "KIT", "Mbp", "C7", "MS4A1"}
GOOD = {"name": "CD8 T cells", "description": "Near COL1A1.", "genes": ["cd8a", "GZMK"], "confidence": "high"}


@pytest.fixture
def ask(server, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY + "\n")
    settings = {"url": server.url, "model": "m", "key_variable": "TEST_KEY", "timeout_s": 20}
    settings["options"] = {"temperature": None, "seed": 1}

    def run(*replies, evidence=EVIDENCE):
        server.replies += replies
        return name_motif(Endpoint(settings, pause_s=0).complete, evidence, PANEL, "colon", 3)

    return run


def test_a_good_answer_takes_one_structured_request(ask, server):
    row = ask(f"```json\n{json.dumps(GOOD)}\n```")
    assert row == GOOD | {"status": "ok", "genes": "CD8A, GZMK", "attempts": 1}
    (request,) = server.requests
    assert (request["path"], request["key"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request["body"].keys() == {"model", "messages", "response_format", "seed"}
    schema = request["body"]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["genes"]["items"]["enum"] == ["CD8A", "GZMK", "CD40LG", "HLA-DRA"]


def test_an_invented_gene_is_sent_back_as_the_reason(ask, server):
    assert ask(GOOD | {"genes": ["CD8A", "PRF1"]}, GOOD)["attempts"] == 2
    assert "PRF1, not among" in server.requests[1]["body"]["messages"][-1]["content"]


def test_three_bad_answers_fail_and_leave_no_name(ask):
    row = ask("T cells, I think", "", GOOD | {"description": "Rich in FOXP3."})
    assert row["status"] == "failed" and "FOXP3" in row["reason"] and "name" not in row


def test_a_motif_without_markers_is_not_sent(ask, server):
    assert ask(evidence={"markers": []})["status"] == "no_evidence" and not server.requests


@pytest.mark.parametrize(
    "change",
    [{"genes": []}, {"genes": ["COL1A1"]}, {"name": " "}, {"name": "x" * 61}, {"confidence": 1}, {"more": 1}],
)
def test_answers_outside_the_form_are_rejected(change):
    with pytest.raises(Rejected):
        checked_answer(json.dumps(GOOD | change), EVIDENCE, PANEL)


@pytest.mark.parametrize(
    ("prose", "foreign"),
    [
        ("CD8+ T cells, GZMK-positive and HLA-DRA-high. A kit of ECM, Th1 and NK-like CAFs.", []),
        ("CD8A/GZMK and Cd8a, in CD8-T cells.", []),
        ("CD4 T cells with KIT, Mbp, C7 and ms4a1", ["CD4", "KIT", "Mbp", "C7", "ms4a1"]),
        ("Off the panel: FAP-positive, Col3a1, PD-L1, HLA-B", ["FAP", "Col3a1", "PD-L1", "HLA-B"]),
    ],
)
def test_genes_in_the_text_are_checked(prose, foreign):
    assert unsupported_symbols(prose, json.dumps(EVIDENCE), PANEL) == foreign


def test_a_busy_server_is_asked_again_at_no_cost_in_attempts(ask):
    assert ask((429, ""), (503, ""), GOOD)["attempts"] == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, f"bad key {KEY[:12]}"), r"\$TEST_KEY"),
        ((400, f"no such model for {KEY}"), "no such model"),
        ((200, "<html>"), "not a chat completion"),
        ((307, ""), "307"),
    ],
)
def test_a_refusal_stops_the_job_without_the_key(ask, server, reply, message):
    with pytest.raises(InputError, match=message) as caught:
        ask(reply)
    assert KEY[:12] not in str(caught.value) and len(server.requests) == 1


def test_an_echoed_or_malformed_key_is_not_repeated(ask, monkeypatch):
    assert ask(GOOD | {"description": f"Your key is {KEY}"})["description"] == "Your key is [key]"
    monkeypatch.setenv("TEST_KEY", f"{KEY}\nsecond line")
    with pytest.raises(InputError) as caught:
        ask()
    assert KEY not in str(caught.value)


def test_evidence_by_hand_and_without_optional_tables():
    rows = [("a", "G1", 9, 0.0), ("a", "G2", 1, 0.3), ("b", "G2", 5, 0.0), ("c", "G1", -4, 0.0)]
    markers = pd.DataFrame(rows, columns=["motif", "gene", "z", "q"]).assign(
        fraction_in=0.8, fraction_out=0.1
    )
    programs = pd.DataFrame({"motif": list("abc"), "program": "growth", "score": [2.0, 0, 0]})
    terms = pd.DataFrame({"motif": "a", "term": ["weak", "strong"], "q": [0.2, 0.01]})
    contacts = pd.DataFrame({"motif_a": "a", "motif_b": list("ab"), "log2_ratio": [3, 0.54]})
    assert motif_evidence(markers, programs, terms, contacts, 5)["a"] == {
        "markers": [{"gene": "G1", "percent_in_motif": 80, "percent_elsewhere": 10}],
        "raised_programmes": ["growth"],
        "enriched_gene_sets": ["strong"],
        "neighbours": [{"markers": ["G2"], "log2_contact_ratio": 0.5}],
    }
    none = pd.DataFrame({"reason": ["not available"]})
    assert not any(motif_evidence(markers, none, none, none, 5)["c"].values())
    assert motif_evidence(none, none, none, none, 5) == {}
