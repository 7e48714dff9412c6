include: "lookups/exports.smk"


rule export_cells:
    """One section for scanpy, squidpy, Xenium Explorer and QuPath."""
    input:
        section="results/sections/{sample}.h5ad",
        graph="results/graphs/{sample}.npz",
        cells="results/cells/{sample}.parquet",
        cell_types="results/cell_types/{sample}.parquet",
        barrier=result_if("results/barrier/cells/{sample}.parquet", TUMORS),
        embedding=[] if config["motifs"]["labels"] else "results/embeddings/{sample}.npy",
        labels=LABEL_TABLES,
        alignment=lambda wildcards: fetched(SAMPLES[wildcards.sample]["he_alignment"]) or [],
    output:
        folder=directory("results/exports/cells/{sample}"),
    log:
        "logs/export_cells/{sample}.log",
    benchmark:
        "logs/export_cells/{sample}.benchmark.tsv"
    conda:
        "../envs/exports.yaml"
    threads: 1
    resources:
        # The grid behind QuPath's regions takes up to 800 MB.
        mem_mb=memory(1500, 3),
        runtime=minutes(10, 10),
    params:
        code=code("export_cells"),
        source=lambda wildcards: section_path(wildcards.sample),
        neighbors=config["graph"]["neighbors"],
        spatialdata=config["exports"]["spatialdata"],
    script:
        "../scripts/export_cells.py"


rule export_spots:
    """One spot section for scanpy, squidpy, Loupe Browser and QuPath."""
    input:
        spots="results/spots/{sample}/spots.h5ad",
        locations="results/spots/{sample}/locations.tsv",
        proportions=result_if("results/spots/{sample}/proportions.tsv", DECONVOLVED),
    output:
        folder=directory("results/exports/spots/{sample}"),
    log:
        "logs/export_spots/{sample}.log",
    benchmark:
        "logs/export_spots/{sample}.benchmark.tsv"
    conda:
        "../envs/exports.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500, 3),
        runtime=minutes(10, 10),
    params:
        code=code("export_spots"),
        source=lambda wildcards: spots_path(wildcards.sample),
        microns_per_unit=lambda wildcards: SPOT_SAMPLES[wildcards.sample]["microns_per_unit"],
        spatialdata=config["exports"]["spatialdata"],
    script:
        "../scripts/export_spots.py"


OUTPUTS["exports"] += expand("results/exports/cells/{sample}", sample=SAMPLES)
OUTPUTS["exports"] += expand("results/exports/spots/{sample}", sample=SPOT_SAMPLES)
