from stormwall.io.download import download, download_folder, gdc_file_url, gdc_manifest_url, local_name
from stormwall.io.files import is_url
from stormwall.io.rows import read_rows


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
