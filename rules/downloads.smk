from stormwall.io.download import gdc_file_url, gdc_manifest_url, local_name
from stormwall.io.files import is_url
from stormwall.io.rows import read_rows

RESOURCES = config["downloads"]["folder"].rstrip("/")
GDC = config["downloads"]["gdc"]
URLS = {}


# Compute nodes may be offline.
localrules:
    download_file,
    download_folder,
    download_weights,


def fetched(entry):
    """The local path of a config or sheet entry. A URL is fetched once, and a zip archive unpacked."""
    if not entry or not is_url(entry):
        return entry
    name = local_name(entry)
    path = f"{RESOURCES}/folders/{name[:-4]}" if name.endswith(".zip") else f"{RESOURCES}/files/{name}"
    URLS[name.partition("/")[0]] = entry
    return path


def backbone_weights(name):
    """The input file with a timm model's starting weights, or none if the config asks for random ones."""
    own = config["histology"]["weights"].get(name)
    return [] if own == "random" else fetched(own) or f"{RESOURCES}/weights/{name}.safetensors"


def gdc_slides(manifest):
    """Rows for the slide sheet, from a GDC manifest."""
    try:
        rows = read_rows(manifest, ("id", "filename", "md5"))
    except InputError as error:
        raise WorkflowError(str(error)) from None
    files = (dict(zip(rows.columns, cells)) for cells in rows.cells)
    return {
        Path(file["filename"]).stem: {
            "path": gdc_file_url(GDC["api"], file["id"], file["filename"], file["md5"]),
            "patient": None,
            "microns_per_pixel": None,
        }
        for file in files
    }


GDC_MANIFEST = fetched(GDC["manifest"] or (GDC["projects"] and gdc_manifest_url(GDC["api"], GDC["projects"])))
if GDC_MANIFEST:

    rule gdc_manifest:
        """List the slides to fetch. They become jobs in the next run."""
        input:
            GDC_MANIFEST,

    if Path(GDC_MANIFEST).exists() or not GDC_MANIFEST.startswith(f"{RESOURCES}/files/"):
        SLIDES.update(gdc_slides(GDC_MANIFEST))
    else:
        logger.warning(
            "The GDC slides are not listed yet: run the target `gdc_manifest`, then run again."
        )
        OUTPUTS["check"].append(GDC_MANIFEST)


# These rules have no `code` parameter: a change to the library must not fetch a terabyte again.
rule download_file:
    output:
        file=RESOURCES + "/files/{key,[0-9a-f]{12}}/{name,[^/]+}",
    log:
        "logs/download/{key}.{name}.log",
    conda:
        "../envs/downloads.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        url=lambda wildcards: URLS[wildcards.key],
    script:
        "../scripts/download.py"


use rule download_file as download_folder with:
    output:
        folder=directory(RESOURCES + "/folders/{key,[0-9a-f]{12}}/{name,[^/]+}"),


rule download_weights:
    output:
        weights=RESOURCES + "/weights/{backbone,[^/]+}.safetensors",
    log:
        "logs/download_weights/{backbone}.log",
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=1500,
    script:
        "../scripts/download_weights.py"
