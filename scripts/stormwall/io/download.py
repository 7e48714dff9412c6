"""Downloads that retry, resume, check what arrived and land atomically.

A URL may carry options in its fragment, which is never sent: `#md5=...`, `#sha256=...`, `#name=file.svs`.
"""

import hashlib
import json
import logging
import shutil
import time
import zipfile
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import requests

from stormwall.errors import InputError

log = logging.getLogger(__name__)

TIMEOUT_S = 60
TRANSIENT_CLIENT_ERRORS = {408, 416, 429}
# Nearly all of a vendor archive is images and single transcripts, which no rule reads.
UNUSED_MEMBERS = ("*.ome.tif", "*.zarr.zip", "transcripts.*", "*.html")


class _Damaged(Exception):
    """What arrived is not what was promised."""


def local_name(url: str) -> str:
    """Where a URL is kept: a folder named for the address, then the file's own name."""
    parts = urlsplit(url)
    name = dict(parse_qsl(parts.fragment)).get("name") or unquote(parts.path)
    name = PurePosixPath(name).name.lstrip(".").replace("{", "_").replace("}", "_") or "download"
    return f"{hashlib.sha256(url.encode()).hexdigest()[:12]}/{name}"


def download(url: str, path: str | Path, attempts: int = 5, pause_s: float = 2.0) -> None:
    """Fetch `url` to `path`, which appears only when it is complete and its checksum is right."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    options = dict(parse_qsl(urlsplit(url).fragment))
    checksums: dict[str, str] = {kind: options[kind].lower() for kind in ("md5", "sha256") if kind in options}
    if not checksums:
        # Without a checksum, nothing would show that the file had changed since an earlier run.
        partial.unlink(missing_ok=True)
    for attempt in range(1, attempts + 1):
        try:
            _continue_download(url, partial)
            _verify(partial, checksums)
        except (requests.RequestException, _Damaged) as error:
            response = getattr(error, "response", None)
            status = 0 if response is None else response.status_code
            if attempt == attempts or (400 <= status < 500 and status not in TRANSIENT_CLIENT_ERRORS):
                raise InputError(f"Could not download {url}: {error}") from error
            log.warning("Attempt %d of %d failed: %s", attempt, attempts, error)
            time.sleep(pause_s * 2 ** (attempt - 1))
        else:
            partial.replace(path)
            return


def _continue_download(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == 416:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        with partial.open("ab" if response.status_code == 206 else "wb") as file:
            for chunk in response.iter_content(1 << 16):
                file.write(chunk)


def _verify(partial: Path, checksums: dict[str, str]) -> None:
    for kind, expected in checksums.items():
        with partial.open("rb") as file:
            found = hashlib.file_digest(file, kind).hexdigest()
        if found != expected:
            partial.unlink()
            raise _Damaged(f"its {kind} checksum is {found}, not {expected}")


def download_folder(url: str, folder: str | Path, attempts: int = 5) -> None:
    """Fetch a zipped vendor folder, and keep only the files that the readers use."""
    folder = Path(folder)
    archive, staging = (folder.with_name(folder.name + suffix) for suffix in (".zip", ".unpacking"))
    download(url, archive, attempts)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        with zipfile.ZipFile(archive) as zipped:
            for member in zipped.namelist():
                if not any(fnmatch(PurePosixPath(member).name, pattern) for pattern in UNUSED_MEMBERS):
                    zipped.extract(member, staging)
    except zipfile.BadZipFile as error:
        raise InputError(f"{url} is not a sound zip archive: {error}") from error
    contents = list(staging.iterdir())
    wrapped = len(contents) == 1 and contents[0].is_dir()
    (contents[0] if wrapped else staging).replace(folder)
    shutil.rmtree(staging, ignore_errors=True)
    archive.unlink()


def gdc_manifest_url(api: str, projects: Sequence[str]) -> str:
    """The GDC query for a manifest of these projects' open diagnostic slides."""
    wanted = {
        "cases.project.project_id": list(projects),
        "files.experimental_strategy": ["Diagnostic Slide"],
        "files.access": ["open"],
    }
    terms = [{"op": "in", "content": {"field": field, "value": value}} for field, value in wanted.items()]
    filters = json.dumps({"op": "and", "content": terms})
    query = urlencode({"filters": filters, "return_type": "manifest", "size": 100_000})
    return f"{api.rstrip('/')}/files?{query}#name=gdc_manifest.tsv"


def gdc_file_url(api: str, file_id: str, name: str, md5: str) -> str:
    return f"{api.rstrip('/')}/data/{file_id}#{urlencode({'md5': md5, 'name': name})}"
