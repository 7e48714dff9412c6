LABELS = config["motifs"]["labels"]
SAVED_MODELS = {
    "tumor": fetched(config["motifs"]["model"]),
    "normal": fetched(config["motifs"]["normal_model"]),
}
for saved in filter(None, SAVED_MODELS.values()):
    if Path(saved).resolve().is_relative_to(Path("results").resolve()):
        raise WorkflowError(f"config: {saved} is a result that this run could replace. Use a copy of it.")
MODELLED = [] if LABELS else TISSUES
TRAINED = [tissue for tissue in MODELLED if not SAVED_MODELS[tissue]]
CLUSTERING_KEYS = ("k", "k_range", "algorithm", "sample_cells", "batch_correction")


def tissue_of(wildcards):
    return SAMPLES[wildcards.sample]["tissue"]


def model_file(tissue, name="model.safetensors"):
    """A saved model stands in for every file that training would make."""
    return SAVED_MODELS[tissue] or f"results/motifs/{tissue}/{name}"


def of_tissue(pattern):
    """Sorted, so that the order of the sheet does not change the model."""
    return lambda wildcards: expand(pattern, sample=sorted(samples_of(wildcards.tissue)))
