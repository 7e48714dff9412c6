include: "lookups/sections.smk"


rule check_sections:
    input:
        lambda _: [file for sample in SAMPLES for file in section_files(sample)],
    output:
        table="results/check/sections.tsv",
    log:
        "logs/check_sections.log",
    benchmark:
        "logs/check_sections.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 5, total=max),
        runtime=minutes(10, 1),
    params:
        code=code("check_sections"),
        samples={
            name: {
                "path": section_path(name),
                "tissue": row["tissue"],
                "microns_per_unit": row["microns_per_unit"],
            }
            for name, row in SAMPLES.items()
        },
        label_columns=[
            name for name in (config["motifs"]["labels"], config.get("cell_types", {}).get("column")) if name
        ],
        min_cells=config["qc"]["min_cells"],
        needs_genes=not config["motifs"]["labels"],
    script:
        "../scripts/check_sections.py"


rule read_section:
    input:
        lambda wildcards: section_files(wildcards.sample),
    output:
        section="results/sections/{sample}.h5ad",
        qc="results/sections/{sample}.qc.tsv",
    log:
        "logs/read_section/{sample}.log",
    benchmark:
        "logs/read_section/{sample}.benchmark.tsv"
    group:
        "sections"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        # Compressed counts unpack to about eight times their size, and QC holds two copies.
        mem_mb=memory(600, 20),
        runtime=minutes(10, 20),
    params:
        code=code("read_section"),
        path=lambda wildcards: section_path(wildcards.sample),
        microns_per_unit=lambda wildcards: SAMPLES[wildcards.sample]["microns_per_unit"],
        expression=config["expression"],
        qc=config["qc"],
    script:
        "../scripts/read_section.py"


rule build_graph:
    input:
        section="results/sections/{sample}.h5ad",
    output:
        graph="results/graphs/{sample}.npz",
    log:
        "logs/build_graph/{sample}.log",
    benchmark:
        "logs/build_graph/{sample}.benchmark.tsv"
    group:
        "sections"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(500, 5),
        runtime=minutes(10, 5),
    params:
        code=code("build_graph"),
        graph=config["graph"],
    script:
        "../scripts/build_graph.py"


rule summarize_qc:
    input:
        qc=expand("results/sections/{sample}.qc.tsv", sample=SAMPLES),
        graphs=expand("results/graphs/{sample}.npz", sample=SAMPLES),
    output:
        table="results/qc.tsv",
    log:
        "logs/summarize_qc.log",
    benchmark:
        "logs/summarize_qc.benchmark.tsv"
    conda:
        "../envs/cells.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 1),
    params:
        code=code("summarize_qc"),
    script:
        "../scripts/summarize_qc.py"


if SAMPLES:
    OUTPUTS["check"].append("results/check/sections.tsv")
    OUTPUTS["motifs"].append("results/qc.tsv")
