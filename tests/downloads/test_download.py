import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from stormwall.errors import InputError
from stormwall.io.download import download, download_folder, local_name

ROOT = Path(__file__).parents[2]
BODY = bytes(range(256)) * 1000
MD5 = hashlib.md5(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, after acting out `server.faults`, one for each request."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Range"]))
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = self.server.files.get(urlsplit(self.path).path)
        if body is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and fault != "no ranges" else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        self.wfile.write({"cut": body[start:150_000], "garbled": body[::-1]}.get(fault, body[start:]))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"/file": BODY}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name in members:
            file.writestr(name, name)
    return archive.getvalue()


@pytest.mark.parametrize("faults", [[], [503, 429], ["cut"], ["cut", "no ranges"], ["garbled"]])
def test_passing_faults_are_retried(server, tmp_path, faults):
    server.faults = list(faults)
    download(f"{server.url}/file#md5={MD5}", tmp_path / "file", pause_s=0)
    assert (tmp_path / "file").read_bytes() == BODY
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_broken_transfer_is_noticed_without_a_checksum_and_resumed(server, tmp_path):
    server.faults = ["cut"]
    download(f"{server.url}/file", tmp_path / "file", pause_s=0)
    assert (tmp_path / "file").read_bytes() == BODY
    assert server.requests[1][1].startswith("bytes=1")


def test_a_wrong_checksum_leaves_no_file(server, tmp_path):
    with pytest.raises(InputError, match="sha256 checksum"):
        download(f"{server.url}/file#sha256={'0' * 64}", tmp_path / "file", attempts=2, pause_s=0)
    assert not list(tmp_path.iterdir())


def test_a_missing_file_is_not_retried(server, tmp_path):
    with pytest.raises(InputError, match="404"):
        download(f"{server.url}/other", tmp_path / "file", pause_s=0)
    assert len(server.requests) == 1


@pytest.mark.parametrize("prefix", ["", "outs/"])
def test_an_archive_becomes_a_folder_without_its_images(server, tmp_path, prefix):
    names = ["cells.parquet", "experiment.xenium", "morphology.ome.tif", "transcripts.parquet"]
    server.files["/outs.zip"] = zipped(prefix + name for name in names)
    download_folder(f"{server.url}/outs.zip", tmp_path / "outs")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["cells.parquet", "experiment.xenium", "outs"]


def test_local_names_differ_by_address_and_keep_the_suffix():
    names = [local_name(f"http://127.0.0.1/{cohort}.sampleMap%2FHiSeqV2.gz") for cohort in ("COAD", "READ")]
    assert names[0] != names[1]
    assert {Path(name).name for name in names} == {"HiSeqV2.gz"}
    assert local_name("http://127.0.0.1/data/1#name=folder/a.svs").split("/")[1:] == ["a.svs"]


def test_the_workflow_fetches_tables_and_the_slides_of_a_gdc_manifest(server, workflow, tmp_path):
    slide = "TCGA-AA-0001-01Z-00-DX1.0A1B.svs"
    server.files |= {
        "/files": f"id\tfilename\tmd5\tsize\tstate\nabc\t{slide}\t{MD5}\t256000\treleased\n".encode(),
        "/data/abc": BODY,
        "/clinical.csv": b"patient,time,event\nTCGA-AA-0001,10,1\n",
    }
    (tmp_path / "model.safetensors").touch()
    config = {
        "downloads": {"gdc": {"projects": ["TCGA-COAD"], "api": server.url}},
        "histology": {"model": "model.safetensors"},
        "survival": {"clinical": [f"{server.url}/clinical.csv"]},
    }
    workflow(tmp_path, config, "check")
    assert "TCGA-AA-0001" in (tmp_path / "results/survival/clinical.tsv").read_text()
    query = next(parse_qs(urlsplit(path).query) for path, _ in server.requests if path.startswith("/files"))
    assert query["return_type"] == ["manifest"]
    assert json.loads(query["filters"][0])["content"][0]["content"]["value"] == ["TCGA-COAD"]

    workflow(tmp_path, config, "histology", "--until", "download_file")
    assert [path.read_bytes() for path in tmp_path.glob(f"resources/files/*/{slide}")] == [BODY]


def test_the_public_example_plans_its_downloads(workflow, tmp_path):
    config = yaml.safe_load((ROOT / "config/examples/colorectal.yaml").read_text())
    config["samples"] = str(ROOT / config["samples"])
    plan = workflow(tmp_path, config, "histology", "survival", "--dry-run").stdout
    for rule in (
        "download_folder",
        "download_file",
        "download_weights",
        "train_backbone",
        "signature_survival",
    ):
        assert f"rule {rule}:" in plan
