include: "lookups/compare.smk"


rule fit_control:
    input:
        sections=compared("results/motifs/inputs/{sample}.safetensors"),
        model=K_MODEL,
    output:
        fits="results/compare/controls/{control}.npz",
    log:
        "logs/fit_control/{control}.log",
    benchmark:
        "logs/fit_control/{control}.benchmark.tsv"
    conda:
        "../envs/compare.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 1),
        runtime=minutes(15, 5),
    params:
        code=code("fit_control"),
        dimensions=config["model"]["latent"],
        hops=lambda wildcards: CONTROL_HOPS[wildcards.control],
        k=CLUSTER_COUNTS,
        algorithm=config["motifs"]["algorithm"],
        seed=config["seed"],
    script:
        "../scripts/fit_control.py"


for peer in COMPARE["peers"]:

    rule:
        name:
            f"fit_{peer}"
        input:
            sections=compared("results/sections/{sample}.h5ad"),
            model=K_MODEL,
        output:
            fits=f"results/compare/peers/{peer}.npz",
        log:
            f"logs/fit_{peer}.log",
        benchmark:
            f"logs/fit_{peer}.benchmark.tsv"
        conda:
            f"../envs/{peer}.yaml"
        threads: 1
        resources:
            # GraphST and SpaGCN hold several dense matrices of a tile's cells by its cells.
            mem_mb=memory(2000, PEER_MEMORY[peer]) if peer in PEER_MEMORY else memory(16000, 20),
            runtime=minutes(30, 120) if peer in PEER_MEMORY else minutes(240, 2000),
            gpu=gpus() if peer in ("graphst", "spaceflow", "stagate") else 0,
        params:
            code=code("fit_peer"),
            peer=peer,
            settings=COMPARE["settings"][peer],
            k=CLUSTER_COUNTS,
            algorithm=config["motifs"]["algorithm"],
            seed=config["seed"],
            device=config["device"] if peer in ("graphst", "stagate") else "cpu",
        script:
            "../scripts/fit_peer.py"


rule cluster_given:
    input:
        embeddings=lambda wildcards: GIVEN_EMBEDDINGS[wildcards.method],
        sections=compared("results/sections/{sample}.h5ad"),
        model=K_MODEL,
    output:
        fits="results/compare/embeddings/{method}.npz",
    log:
        "logs/cluster_given/{method}.log",
    benchmark:
        "logs/cluster_given/{method}.benchmark.tsv"
    conda:
        "../envs/compare.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500, 4),
        runtime=minutes(15, 10),
    params:
        code=code("cluster_given"),
        k=CLUSTER_COUNTS,
        algorithm=config["motifs"]["algorithm"],
        seed=config["seed"],
    script:
        "../scripts/cluster_given.py"


rule score_methods:
    input:
        sections=compared("results/sections/{sample}.h5ad"),
        graphs=compared("results/graphs/{sample}.npz"),
        embeddings=compared("results/embeddings/{sample}.npy"),
        cells=compared("results/cells/{sample}.parquet"),
        model=COMPARED_MODEL,
        markers=MARKER_FILE,
        fits=fit_files(),
    output:
        scores="results/compare/scores.tsv",
        tests="results/compare/tests.tsv",
        methods="results/compare/methods.tsv",
    log:
        "logs/score_methods.log",
    benchmark:
        "logs/score_methods.benchmark.tsv"
    conda:
        "../envs/compare.yaml"
    threads: 1
    resources:
        # One patient at a time.
        mem_mb=memory(1500, 8 / max(len({SAMPLES[sample]["patient"] for sample in COMPARED}), 1)),
        runtime=minutes(15, 10),
    params:
        code=code("score_methods"),
        methods=OTHER_METHODS,
        patients=[SAMPLES[sample]["patient"] for sample in COMPARED],
        settings={
            key: COMPARE[key] for key in ("truth", "most_cells", "min_cells", "derangements", "resamples")
        },
        benchmarks=benchmark_files(),
        seed=config["seed"],
    script:
        "../scripts/score_methods.py"


if not (COMPARE["in_all"] or COMPARE["peers"] or COMPARE["embeddings"]):
    OPT_IN.add("compare")
if COMPARED and not LABELS:
    OUTPUTS["compare"] += rules.score_methods.output
if OUTPUTS["compare"] and "compare" not in OPT_IN:
    for panel_name, measure in (
        ("storm_1d", "How well marker scores can be read from each method's embedding"),
        ("storm_1e", "How well each method's motifs recur across patients"),
    ):
        panel(
            panel_name,
            "compare",
            "compare",
            f"{measure}, beside their spatial coherence: mean, SEM and patients. P tests that stormwall is higher.",
            dict(rules.score_methods.output.items()),
        )


include: "interpret.smk"
