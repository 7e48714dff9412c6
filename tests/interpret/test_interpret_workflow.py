import json

from stormwall.io.tables import read_result
from stormwall.simulate.cohort import write_cohort

KEY = "test-key-0123456789"


def first_marker(body):
    gene = json.loads(body["messages"][1]["content"].partition("Evidence: ")[2])["markers"][0]["gene"]
    return {"name": f"{gene} cells", "description": "=1+1", "genes": [gene], "confidence": "low"}


def test_motifs_are_named_from_genes_alone_and_the_key_is_written_nowhere(
    server, workflow, tmp_path, monkeypatch
):
    write_cohort(tmp_path / "data", patients=1, cells=1200, normals=False)
    monkeypatch.setenv("STORMWALL_API_KEY", KEY)
    server.default, server.replies = first_marker, ["no", "no", "no"]
    config = {
        "samples": str(tmp_path / "data/labelled.tsv"),
        "motifs": {"labels": "motif"},
        "cell_types": {"column": "cell_type"},
        "interpret": {"url": server.url, "model": "mock"},
    }
    result = workflow(tmp_path / "run", config, "interpret")

    names = read_result(tmp_path / "run/results/interpretation/names.tsv").set_index("motif")
    assert names["status"].tolist() == ["failed"] + ["ok"] * (len(names) - 1)
    assert set(names["written_by"]) == {"language model mock"}
    markers = read_result(tmp_path / "run/results/atlas/markers.tsv")
    assert names.loc["tumor", "genes"] == markers.query("motif == 'tumor'").set_index("gene")["z"].idxmax()
    sent = json.dumps([request["body"] for request in server.requests])
    assert "log2_contact_ratio" in sent and "P01" not in sent and "vascular" not in sent
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    written = [path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file()]
    assert not any(
        KEY.encode() in content for content in [*written, (result.stdout + result.stderr).encode()]
    )
