include: "lookups/motifs.smk"


rule select_genes:
    input:
        sections=of_tissue("results/sections/{sample}.h5ad"),
    output:
        genes="results/motifs/{tissue}/genes.tsv",
    log:
        "logs/select_genes/{tissue}.log",
    benchmark:
        "logs/select_genes/{tissue}.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(10),
    params:
        code=code("select_genes"),
        samples=of_tissue("{sample}"),
    script:
        "../scripts/select_genes.py"


rule prepare_input:
    input:
        section="results/sections/{sample}.h5ad",
        graph="results/graphs/{sample}.npz",
        genes=lambda wildcards: model_file(tissue_of(wildcards), "genes.tsv"),
    output:
        input="results/motifs/inputs/{sample}.safetensors",
        panel="results/motifs/inputs/{sample}.tsv",
    log:
        "logs/prepare_input/{sample}.log",
    benchmark:
        "logs/prepare_input/{sample}.benchmark.tsv"
    group:
        "inputs"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(500, 5),
        runtime=minutes(10, 5),
    params:
        code=code("prepare_input"),
        options={name: config["model"][name] for name in ("clip", "directed", "self_loops")},
        from_saved_model=lambda wildcards: bool(SAVED_MODELS[tissue_of(wildcards)]),
        max_missing_genes=config["motifs"]["max_missing_genes"],
        graph=config["graph"],
    script:
        "../scripts/prepare_input.py"


rule train_model:
    input:
        sections=of_tissue("results/motifs/inputs/{sample}.safetensors"),
    output:
        encoder="results/motifs/{tissue}/encoder.safetensors",
        loss="results/motifs/{tissue}/loss.tsv",
    log:
        "logs/train_model/{tissue}.log",
    benchmark:
        "logs/train_model/{tissue}.benchmark.tsv"
    conda:
        "../envs/torch.yaml"
    threads: config["training"]["patches_per_step"]
    resources:
        # Patches stream from disk, so this does not grow with the cohort. Most of it is for CUDA's libraries.
        mem_mb=memory(3000),
        runtime=minutes(20 + config["training"]["max_steps"] // 200, 2),
        gpu=gpus(),
    params:
        code=code("train_model"),
        model=config["model"],
        training=config["training"],
        seed=config["seed"],
        device=config["device"],
    script:
        "../scripts/train_model.py"


rule embed_section:
    """On the CPU: a section takes seconds, less than the wait for a GPU."""
    input:
        section="results/motifs/inputs/{sample}.safetensors",
        encoder=lambda wildcards: model_file(tissue_of(wildcards), "encoder.safetensors"),
    output:
        embedding="results/embeddings/{sample}.npy",
    log:
        "logs/embed_section/{sample}.log",
    benchmark:
        "logs/embed_section/{sample}.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 2),
        runtime=minutes(10, 5),
    params:
        code=code("embed_section"),
    script:
        "../scripts/embed_section.py"


rule cluster_embeddings:
    input:
        sections=of_tissue("results/motifs/inputs/{sample}.safetensors"),
        panels=of_tissue("results/motifs/inputs/{sample}.tsv"),
        embeddings=of_tissue("results/embeddings/{sample}.npy"),
        encoder="results/motifs/{tissue}/encoder.safetensors",
        genes="results/motifs/{tissue}/genes.tsv",
    output:
        model="results/motifs/{tissue}/model.safetensors",
        stability="results/motifs/{tissue}/stability.tsv",
        summary="results/motifs/{tissue}/summary.tsv",
    log:
        "logs/cluster_embeddings/{tissue}.log",
    benchmark:
        "logs/cluster_embeddings/{tissue}.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500, 0 if config["motifs"]["sample_cells"] else 1),
        runtime=minutes(30, 2),
    params:
        code=code("cluster_embeddings"),
        motifs={key: config["motifs"][key] for key in CLUSTERING_KEYS},
        domains=config["domains"],
        graph=config["graph"],
        seed=config["seed"],
    script:
        "../scripts/cluster_embeddings.py"


rule label_cells:
    input:
        section="results/sections/{sample}.h5ad",
        graph="results/graphs/{sample}.npz",
        embedding="results/embeddings/{sample}.npy",
        model=lambda wildcards: model_file(tissue_of(wildcards)),
    output:
        cells="results/cells/{sample}.parquet",
    log:
        "logs/label_cells/{sample}.log",
    benchmark:
        "logs/label_cells/{sample}.benchmark.tsv"
    group:
        "labels"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(500, 3),
        runtime=minutes(10, 5),
    params:
        code=code("label_cells"),
        tissue=tissue_of,
    script:
        "../scripts/label_cells.py"


rule take_labels:
    input:
        section="results/sections/{sample}.h5ad",
    output:
        cells="results/cells/{sample}.parquet",
    log:
        "logs/take_labels/{sample}.log",
    benchmark:
        "logs/take_labels/{sample}.benchmark.tsv"
    group:
        "labels"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(500, 2),
        runtime=minutes(10, 5),
    params:
        code=code("take_labels"),
        column=LABELS,
    script:
        "../scripts/take_labels.py"


if LABELS:

    ruleorder: take_labels > label_cells

else:

    ruleorder: label_cells > take_labels


rule list_motifs:
    input:
        cells=expand("results/cells/{sample}.parquet", sample=SAMPLES),
        panels=expand("results/motifs/inputs/{sample}.tsv", sample=[] if LABELS else SAMPLES),
        models=[model_file(tissue) for tissue in MODELLED],
    output:
        motifs="results/motifs/motifs.tsv",
        domains="results/motifs/domains.tsv",
        sections="results/motifs/sections.tsv",
    log:
        "logs/list_motifs.log",
    benchmark:
        "logs/list_motifs.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 1),
    params:
        code=code("list_motifs"),
        tissues={name: row["tissue"] for name, row in SAMPLES.items()},
        modelled=MODELLED,
    script:
        "../scripts/list_motifs.py"


rule plot_map:
    input:
        cells="results/cells/{sample}.parquet",
        motifs="results/motifs/motifs.tsv",
    output:
        png=report(
            "results/maps/{sample}.png",
            caption="../config/caption.rst",
            category="motifs",
            labels={"sample": "{sample}"},
        ),
    log:
        "logs/plot_map/{sample}.log",
    benchmark:
        "logs/plot_map/{sample}.benchmark.tsv"
    group:
        "plots"
    conda:
        "../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory(700, 15),
        runtime=minutes(10, 5),
    params:
        code=code("plot_map"),
        tissue=tissue_of,
        caption="Each cell of the section, coloured by its motif and by its domain.",
        simulated=config["simulated"],
    script:
        "../scripts/plot_map.py"


rule plot_fit:
    input:
        loss="results/motifs/{tissue}/loss.tsv",
        stability="results/motifs/{tissue}/stability.tsv",
    output:
        png=report(
            "results/motifs/{tissue}/fit.png",
            caption="../config/caption.rst",
            category="motifs",
            labels={"model": "{tissue}"},
        ),
    log:
        "logs/plot_fit/{tissue}.log",
    benchmark:
        "logs/plot_fit/{tissue}.benchmark.tsv"
    group:
        "plots"
    conda:
        "../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory(700),
        runtime=minutes(10),
    params:
        code=code("plot_fit"),
        caption="Loss during training and, where it was chosen, the stability of the number of clusters.",
        simulated=config["simulated"],
    script:
        "../scripts/plot_fit.py"


OUTPUTS["motifs"] += expand("results/maps/{sample}.png", sample=SAMPLES)
OUTPUTS["motifs"] += expand("results/motifs/{tissue}/fit.png", tissue=TRAINED)
