LABELS = config["motifs"]["labels"]
SAVED_MODELS = {
    "tumor": fetched(config["motifs"]["model"]),
    "normal": fetched(config["motifs"]["normal_model"]),
}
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
