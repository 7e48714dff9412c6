from stormwall.io.layouts import files_read
from stormwall.io.spot_images import find_image

BOUNDARY = config["boundary"]
GENCODE = (
    "https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_38/gencode.v38.basic.annotation.gtf.gz"
)
SPOT_OVERRIDES = {str(name): override for name, override in BOUNDARY["overrides"].items()}
if unknown := sorted(set(SPOT_OVERRIDES) - set(SPOT_SAMPLES)):
    raise WorkflowError(
        f"`boundary.overrides` names the sample `{unknown[0]}`, which is not in `spot_samples`"
    )


def spots_path(sample):
    row = SPOT_SAMPLES[sample]
    return f"results/spots/{sample}/space_ranger" if row.get("spatial") else fetched(row["path"])


def spots_are_local(sample):
    return spots_path(sample) == SPOT_SAMPLES[sample]["path"]


def spots_files(sample):
    path = spots_path(sample)
    if spots_are_local(sample) and not Path(path).exists():
        raise WorkflowError(f"sample {sample}: {path} does not exist")
    return files_read(path) if spots_are_local(sample) else [path]


def spots_image(sample):
    own = fetched(SPOT_SAMPLES[sample]["he_image"])
    return own or (find_image(spots_path(sample)) if spots_are_local(sample) else None)


def boundary_settings(sample):
    """Only what the call reads, so that another sample's override does not rerun this one."""
    settings = {
        key: value
        for key, value in BOUNDARY.items()
        if key not in ("qc", "pool_um", "morphology", "overrides")
    }
    return settings | {"signature": SPOT_OVERRIDES.get(sample, {}).get("signature", BOUNDARY["signature"])}


def spot_results(name, samples):
    return [f"results/spots/{sample}/{name}" for sample in samples]


# 10x Genomics' spatial.tar.gz holds the images, though a dry run cannot look inside.
SPOTS_WITH_IMAGE = [
    sample
    for sample, row in SPOT_SAMPLES.items()
    if BOUNDARY["morphology"]["enabled"] and (row.get("spatial") or spots_image(sample))
]
SPOTS_WITH_OUTLINE = [sample for sample, row in SPOT_SAMPLES.items() if row["outline"]]


def boundary_panel(name, caption, samples, files=None, function=None, **params):
    """A panel with one map or plot for each of `samples`, if there are any."""
    inputs = {
        key: spot_results(file, samples)
        for key, file in ({"locations": "locations.tsv"} | (files or {})).items()
    }
    if samples:
        panel(name, "boundary", "boundary", caption, inputs, {"samples": list(samples), **params}, function)
