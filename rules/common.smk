import os
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent
sys.path.insert(0, str(ROOT / "scripts"))

from stormwall.code import code_hash, module_file
from stormwall.defaults import full_config
from stormwall.errors import InputError
from stormwall.io.sheets import read_sheet
from stormwall.settings import read_yaml

# Each named target, and what it needs if the config leaves it nothing to do.
TARGETS = {
    "check": "a sheet (`samples`, `spot_samples` or `slides`)",
    "motifs": "`samples`",
    "atlas": "`samples`",
    "barrier": "`samples` with a tumour section",
    "cohort": "`samples` with a tumour section",
    "compare": "`samples` with expression",
    "histology": "`samples` with `he_image` and `he_alignment`",
    "survival": "`survival.clinical`, and `survival.expression` or `slides`",
    "boundary": "`spot_samples`",
    "deconvolution": "`spot_samples` with a `reference`",
    "subspots": "`spot_samples` with a `reference`",
    "exports": "`samples` or `spot_samples`",
    "figures": "a sheet (`samples`, `spot_samples` or `slides`)",
    "report": "a sheet (`samples`, `spot_samples` or `slides`)",
}
OPT_IN = set()
OUTPUTS = {target: [] for target in TARGETS}
PANELS = {}


onstart:
    # Snakemake's default limit of 100 jobs a second is never reached, but it leaves a timer for each finished
    # job, and each timer rescans the waiting jobs every second. That takes a whole core in a long run.
    limit = workflow.scheduler.job_rate_limiter
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def workflow_file(path):
    return str(ROOT / path)


def load_sheet(key):
    return read_sheet(config[key], read_yaml(ROOT / f"config/schemas/sheets/{key}.schema.yaml"))


# A project's own config.yaml needs no flag. One that is named, or that a parent workflow passes, replaces it.
if Path("config.yaml").is_file() and not workflow.configfiles and workflow.modifier.namespace is None:

    configfile: "config.yaml"


try:
    config.update(full_config(config))
    SAMPLES, SPOT_SAMPLES, SLIDES = map(load_sheet, ("samples", "spot_samples", "slides"))
except InputError as error:
    raise WorkflowError(str(error)) from None


def samples_of(tissue):
    return [name for name, row in SAMPLES.items() if row["tissue"] == tissue]


TUMORS, NORMALS = samples_of("tumor"), samples_of("normal")
TISSUES = [tissue for tissue in ("tumor", "normal") if samples_of(tissue)]


wildcard_constraints:
    sample="[^/]+",
    tissue="tumor|normal",


def outputs_of(*targets):
    files = [file for target in targets for file in OUTPUTS[target]]
    if not files:
        raise WorkflowError(
            f"Nothing to do: set {TARGETS[targets[0]]} in config.yaml. `stormwall init` writes one."
        )
    return files


def code(script, *modules):
    """Snakemake watches a rule's script but not the library behind it; this hash in `params` does."""
    return code_hash(ROOT / f"scripts/{script}.py", *map(module_file, modules))


def megabytes(files, total=sum):
    """`input.size_mb` starts an event loop on each call, a quarter of the time of a large dry run."""
    return total([0, *map(os.path.getsize, files)]) / 1024**2


def memory(base_mb, per_input_mb=0, total=sum):
    """A request that follows the input's size (`total=max` if read one by one), and grows with each retry."""
    return lambda wildcards, input, attempt: int(attempt * (base_mb + per_input_mb * megabytes(input, total)))


def minutes(base, per_input_gb=0):
    return lambda wildcards, input, attempt: int(attempt * (base + per_input_gb * megabytes(input) / 1024))


def gpus():
    """One GPU on a cluster, unless the config asks for the CPU. Two would start the script twice."""
    return 0 if config["device"] == "cpu" else 1


def panel(name, target, module, caption, inputs, params=None, function=None):
    """Declare a paper panel; figures.smk makes its rule."""
    PANELS[name] = {
        "target": target,
        "module": f"stormwall.figures.{module}",
        "function": function or name,
        "caption": caption,
        "inputs": inputs,
        "params": params or {},
    }
