include: "lookups/stability.smk"


REFITS = planned_refits(**config["atlas"]["stability"])


rule refit_motifs:
    input:
        sections=[f"results/motifs/inputs/{sample}.safetensors" for sample in sorted(TUMORS)],
        cells=[f"results/cells/{sample}.parquet" for sample in sorted(TUMORS)],
    output:
        table="results/atlas/refits/{refit}.tsv",
    log:
        "logs/refit_motifs/{refit}.log",
    benchmark:
        "logs/refit_motifs/{refit}.benchmark.tsv"
    conda:
        "../envs/refit.yaml"
    threads: config["training"]["patches_per_step"]
    resources:
        mem_mb=memory(3000),
        gpu=gpus(),
        runtime=minutes(30 + config["training"]["max_steps"] // 200, 10),
    params:
        code=code("refit_motifs"),
        refit=lambda wildcards: REFITS[wildcards.refit],
        patients=[SAMPLES[sample]["patient"] for sample in sorted(TUMORS)],
        model=config["model"],
        training=config["training"],
        motifs={key: config["motifs"][key] for key in CLUSTERING_KEYS},
        domains=config["domains"],
        device=config["device"],
    script:
        "../scripts/refit_motifs.py"


rule list_refits:
    input:
        refits=expand("results/atlas/refits/{refit}.tsv", refit=REFITS),
    output:
        table="results/atlas/stability.tsv",
    log:
        "logs/list_refits.log",
    benchmark:
        "logs/list_refits.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(10, 5),
    params:
        code=code("list_refits"),
    script:
        "../scripts/list_refits.py"


if REFITS:
    OUTPUTS["atlas"] += rules.list_refits.output
    atlas_panel(
        "motif_stability",
        "atlas",
        "How well each motif comes back when the model is fitted again.",
        "stability",
        "motifs",
    )
