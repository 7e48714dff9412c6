DECONVOLUTION, MIXTURES = config["deconvolution"], config["mixtures"]
DECONVOLVED = [name for name, row in SPOT_SAMPLES.items() if row["reference"]]
# Sections that share a reference share its signatures, which are named after the first of them.
REFERENCE_OWNERS = {SPOT_SAMPLES[name]["reference"]: name for name in reversed(DECONVOLVED)}
FIT = {key: DECONVOLUTION[key] for key in ("genes", "adapt", "min_fraction")}


def reference_file(sample, name):
    return f"results/references/{REFERENCE_OWNERS[SPOT_SAMPLES[sample]['reference']]}/{name}"


def named_section(key, name, allowed):
    if name is not None and name not in allowed:
        raise WorkflowError(f"config: {key} is {name!r}, but must be one of: {', '.join(allowed)}.")
    return name
