include: "lookups/deconvolution.smk"


rule summarize_reference:
    """A profile, markers, RNA content and role for each cell type."""
    input:
        reference=lambda wildcards: fetched(SPOT_SAMPLES[wildcards.sample]["reference"]),
    output:
        signatures="results/references/{sample}/signatures.h5ad",
        cell_types="results/references/{sample}/cell_types.tsv",
        markers="results/references/{sample}/markers.tsv",
    log:
        "logs/summarize_reference/{sample}.log",
    benchmark:
        "logs/summarize_reference/{sample}.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 20),
        runtime=minutes(10, 10),
    params:
        code=code("summarize_reference"),
        column=DECONVOLUTION["reference_column"],
        roles=DECONVOLUTION["roles"],
    script:
        "../scripts/summarize_reference.py"


rule deconvolve:
    """RNA and cell fractions of each spot. Only DWLS waits for the boundary."""
    input:
        spots="results/spots/{sample}/spots.h5ad",
        signatures=lambda wildcards: reference_file(wildcards.sample, "signatures.h5ad"),
        markers=lambda wildcards: reference_file(wildcards.sample, "markers.tsv"),
        locations="results/spots/{sample}/locations.tsv" if DECONVOLUTION["method"] == "dwls" else [],
    output:
        rna="results/spots/{sample}/proportions.tsv",
        cells="results/spots/{sample}/cell_fractions.tsv",
    log:
        "logs/deconvolve/{sample}.log",
    benchmark:
        "logs/deconvolve/{sample}.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 12),
        runtime=minutes(10, 20),
    params:
        code=code("deconvolve"),
        method=DECONVOLUTION["method"],
        fit=FIT,
        seed=config["seed"],
    script:
        "../scripts/deconvolve.py"


OUTPUTS["deconvolution"] += spot_results("proportions.tsv", DECONVOLVED)

if DECONVOLVED:
    MIXED = named_section("mixtures.sample", MIXTURES["sample"], DECONVOLVED) or DECONVOLVED[0]
    LIKE_SECTION = [MIXED] if MIXTURES["compositions"] == "section" else []
    MIXTURE_FITS = {
        method: f"results/mixtures/fits/{method}.tsv"
        for method in ["counts", "dwls", *MIXTURES["comparators"]]
    }
    OTHER_FITS = {str(name): fetched(path) for name, path in MIXTURES["results"].items()}
    if taken := MIXTURE_FITS.keys() & OTHER_FITS.keys():
        raise WorkflowError(
            f"config: mixtures.results uses the name of a built-in method: {', '.join(taken)}."
        )

    rule simulate_mixtures:
        """Spots of known composition, and a reference of other cells."""
        input:
            reference=fetched(SPOT_SAMPLES[MIXED]["reference"]),
            fractions=spot_results("cell_fractions.tsv", LIKE_SECTION),
            locations=spot_results("locations.tsv", LIKE_SECTION),
        output:
            spots="results/mixtures/spots.h5ad",
            reference="results/mixtures/reference.h5ad",
            parts="results/mixtures/true_subspots.h5ad",
        log:
            "logs/simulate_mixtures.log",
        benchmark:
            "logs/simulate_mixtures.benchmark.tsv"
        conda:
            "../envs/subspots.yaml"
        threads: 1
        resources:
            mem_mb=memory(2500, 20),
            runtime=minutes(10, 10),
        params:
            code=code("simulate_mixtures"),
            column=DECONVOLUTION["reference_column"],
            roles=DECONVOLUTION["roles"],
            recipe={key: MIXTURES[key] for key in ("spots", "max_umis", "platform_sd")},
            seed=config["seed"],
        script:
            "../scripts/simulate_mixtures.py"

    rule fit_mixtures:
        """One of our two estimators on the mixtures."""
        input:
            spots="results/mixtures/spots.h5ad",
            reference="results/mixtures/reference.h5ad",
        output:
            rna="results/mixtures/fits/{method}.tsv",
        log:
            "logs/fit_mixtures/{method}.log",
        benchmark:
            "logs/fit_mixtures/{method}.benchmark.tsv"
        wildcard_constraints:
            method="counts|dwls",
        conda:
            "../envs/subspots.yaml"
        threads: 1
        resources:
            mem_mb=memory(1500, 20),
            runtime=minutes(15, 20),
        params:
            code=code("fit_mixtures"),
            fit=FIT,
            roles=DECONVOLUTION["roles"],
            seed=config["seed"],
        script:
            "../scripts/fit_mixtures.py"

    rule fit_comparator:
        """Another tool on the mixtures."""
        input:
            spots="results/mixtures/spots.h5ad",
            reference="results/mixtures/reference.h5ad",
        output:
            rna="results/mixtures/fits/{method}.tsv",
        log:
            "logs/fit_comparator/{method}.log",
        benchmark:
            "logs/fit_comparator/{method}.benchmark.tsv"
        wildcard_constraints:
            method="nnls|flashdeconv|rctd",
        conda:
            "../envs/mixture_comparators.yaml"
        threads: 1
        resources:
            mem_mb=memory(6000, 20),
            runtime=minutes(60, 60),
        params:
            code=code("fit_comparator"),
        script:
            "../scripts/fit_comparator.py"

    rule score_mixtures:
        """Every method's fractions against the truth."""
        input:
            spots="results/mixtures/spots.h5ad",
            reference="results/mixtures/reference.h5ad",
            fits=list((MIXTURE_FITS | OTHER_FITS).values()),
        output:
            summary="results/mixtures/summary.tsv",
            types="results/mixtures/type_metrics.tsv",
            spots="results/mixtures/spot_metrics.tsv",
        log:
            "logs/score_mixtures.log",
        benchmark:
            "logs/score_mixtures.benchmark.tsv"
        conda:
            "../envs/subspots.yaml"
        threads: 1
        resources:
            mem_mb=memory(1000, 10),
            runtime=minutes(10),
        params:
            code=code("score_mixtures"),
            methods=list(MIXTURE_FITS | OTHER_FITS),
            truth=MIXTURES["truth"],
        script:
            "../scripts/score_mixtures.py"

    rule reconstruct_mixtures:
        """Sub-spots of the mixtures against each type's true counts."""
        input:
            spots="results/mixtures/spots.h5ad",
            reference="results/mixtures/reference.h5ad",
            parts="results/mixtures/true_subspots.h5ad",
            rna=MIXTURE_FITS[DECONVOLUTION["method"]],
        output:
            profiles="results/mixtures/profiles.parquet",
            scores="results/mixtures/reconstruction.tsv",
            umap="results/mixtures/umap.tsv",
        log:
            "logs/reconstruct_mixtures.log",
        benchmark:
            "logs/reconstruct_mixtures.benchmark.tsv"
        conda:
            "../envs/subspots.yaml"
        threads: 1
        resources:
            mem_mb=memory(2000, 25),
            runtime=minutes(15, 20),
        params:
            code=code("reconstruct_mixtures"),
            weights=config["subspots"]["weights"],
            seed=config["seed"],
        script:
            "../scripts/reconstruct_mixtures.py"

    for letter, table, caption in [
        ("a", "type_metrics.tsv", "How well each method calls the presence of each cell type."),
        (
            "b",
            "type_metrics.tsv",
            "Correlation of estimated and true fractions over the spots, per cell type.",
        ),
        ("c", "spot_metrics.tsv", "Correlation of estimated and true fractions within each spot."),
        ("d", "spot_metrics.tsv", "Jensen-Shannon divergence of each spot from its true composition."),
        ("e", "umap.tsv", "Reconstructed and true sub-spots, by cell type."),
        ("f", "umap.tsv", "Reconstructed and true sub-spots, by origin."),
        ("g", "profiles.parquet", "Correlation of each reconstructed profile with each true one."),
        ("h", "profiles.parquet", "Reconstructed against true expression of each gene, per cell type."),
    ]:
        inputs = {"table": f"results/mixtures/{table}"}
        panel(
            f"cottrazm_3{letter}", "deconvolution", "mixtures", f"Simulated mixtures. {caption}", inputs
        )
    for letter, caption in [
        ("a", "Each spot's RNA by cell type, in the whole section and in each region."),
        ("b", "Each spot's RNA by cell type as a bar, by region."),
    ]:
        panel(
            f"cottrazm_4{letter}",
            "deconvolution",
            "spot_composition",
            caption,
            inputs={
                name: spot_results(f"{name}.tsv", DECONVOLVED) for name in ("proportions", "locations")
            },
            params={"samples": DECONVOLVED, "sample": config["subspots"]["panels"]["sample"]},
        )
