COMPARE = config["compare"]
COMPARED = sorted(SHOWN)
COMPARED_MODEL = model_file("tumor" if TUMORS else "normal")
CONTROL_HOPS = {"pca": 0, "smoothed_pca": COMPARE["smoothing_hops"]}
OTHER_METHODS = [*CONTROL_HOPS, *COMPARE["peers"], *COMPARE["embeddings"]]
GIVEN_EMBEDDINGS = {
    method: [fetched(pattern.replace("{sample}", sample)) for sample in COMPARED]
    for method, pattern in COMPARE["embeddings"].items()
}
if taken := set(COMPARE["embeddings"]) & {"stormwall", *CONTROL_HOPS, *COMPARE["peers"]}:
    raise WorkflowError(f"`compare.embeddings`: the name {taken.pop()} is that of another method.")

# Other methods wait for the model only if it decides the number of clusters, so retraining does not refit them.
CLUSTER_COUNTS = {"motif": config["motifs"]["k"], "domain": config["domains"]["k"]}
MODEL_SETS_K = "auto" in CLUSTER_COUNTS.values() or COMPARED_MODEL in SAVED_MODELS.values()
K_MODEL = [COMPARED_MODEL] if MODEL_SETS_K else []
# MB of memory for each MB of counts: these two hold dense copies of the cohort.
PEER_MEMORY = {"banksy": 150, "cellcharter": 60}


def compared(pattern):
    return [pattern.format(sample=sample) for sample in COMPARED]


def benchmark_files():
    """For each method, the jobs that lie between a cleaned section and its labels."""
    tissue = "tumor" if TUMORS else "normal"
    by_section = {
        name: compared(f"logs/{name}/{{sample}}.benchmark.tsv")
        for name in ("build_graph", "prepare_input", "embed_section", "label_cells")
    }
    fitting = ("select_genes", "train_model", "cluster_embeddings") if tissue in TRAINED else ()
    prepared = by_section["build_graph"] + by_section["prepare_input"]
    return (
        {"stormwall": sum(by_section.values(), [f"logs/{name}/{tissue}.benchmark.tsv" for name in fitting])}
        | {control: [*prepared, f"logs/fit_control/{control}.benchmark.tsv"] for control in CONTROL_HOPS}
        | {peer: [f"logs/fit_{peer}.benchmark.tsv"] for peer in COMPARE["peers"]}
    )


def fit_files():
    kinds = {"controls": CONTROL_HOPS, "peers": COMPARE["peers"], "embeddings": COMPARE["embeddings"]}
    return [f"results/compare/{kind}/{method}.npz" for kind, methods in kinds.items() for method in methods]
