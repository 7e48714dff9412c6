include: "lookups/barrier.smk"


BARRIER = config["barrier"]
SWEEPS = {parameter: values for parameter, values in BARRIER["sweeps"].items() if values}
ROLE_SOURCES = {key: BARRIER[key] for key in ("tumor_from", "effectors_from")}


rule barrier_section:
    input:
        cells="results/cells/{sample}.parquet",
        cell_types="results/cell_types/{sample}.parquet",
        roles=ROLE_FILES,
        graph="results/graphs/{sample}.npz",
    output:
        cells="results/barrier/cells/{sample}.parquet",
        summary="results/barrier/sections/{sample}.summary.tsv",
        tiles="results/barrier/sections/{sample}.tiles.tsv",
        gaps="results/barrier/sections/{sample}.gaps.tsv",
        null="results/barrier/sections/{sample}.null.tsv",
        layers="results/barrier/sections/{sample}.layers.tsv",
    log:
        "logs/barrier_section/{sample}.log",
    benchmark:
        "logs/barrier_section/{sample}.benchmark.tsv"
    conda:
        "../envs/barrier.yaml"
    threads: 1
    resources:
        # Every tile's graph, halo included, is held while the barrier is relocated.
        mem_mb=memory(700, 10),
        runtime=minutes(10, 60),
    params:
        code=code("barrier_section"),
        geometry=BARRIER["geometry"],
        sources=ROLE_SOURCES,
        seed=config["seed"],
    script:
        "../scripts/barrier_section.py"


rule summarize_barrier:
    input:
        summary=barrier_parts("sections", "summary"),
        tiles=barrier_parts("sections", "tiles"),
        gaps=barrier_parts("sections", "gaps"),
        layers=barrier_parts("sections", "layers"),
    output:
        samples="results/barrier/samples.tsv",
        tiles="results/barrier/tiles.tsv",
        patients="results/barrier/patients.tsv",
        excess="results/barrier/excess.tsv",
        models="results/barrier/models.tsv",
        correlations="results/barrier/correlations.tsv",
        gaps="results/barrier/gaps.tsv",
        layers="results/barrier/layers.tsv",
    log:
        "logs/summarize_barrier.log",
    benchmark:
        "logs/summarize_barrier.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 5),
    params:
        code=code("summarize_barrier"),
        sheet=sheet_rows(TUMORS, "patient", "group"),
        model=BARRIER["model"],
    script:
        "../scripts/summarize_barrier.py"


rule sweep_section:
    input:
        cells="results/cells/{sample}.parquet",
        cell_types="results/cell_types/{sample}.parquet",
        roles=ROLE_FILES,
    output:
        summary="results/barrier/sweeps/{sample}.summary.tsv",
        tiles="results/barrier/sweeps/{sample}.tiles.tsv",
    log:
        "logs/sweep_section/{sample}.log",
    benchmark:
        "logs/sweep_section/{sample}.benchmark.tsv"
    conda:
        "../envs/barrier.yaml"
    threads: 1
    resources:
        mem_mb=memory(700, 80),
        runtime=minutes(20, 2000),
    params:
        code=code("sweep_section"),
        sweeps=SWEEPS,
        graph=config["graph"],
        geometry=BARRIER["geometry"],
        sources=ROLE_SOURCES,
        seed=config["seed"],
    script:
        "../scripts/sweep_section.py"


rule summarize_sweeps:
    input:
        summary=barrier_parts("sweeps", "summary"),
        tiles=barrier_parts("sweeps", "tiles"),
    output:
        samples="results/barrier/sweep_samples.tsv",
        models="results/barrier/sweep_models.tsv",
        excess="results/barrier/sweep_excess.tsv",
    log:
        "logs/summarize_sweeps.log",
    benchmark:
        "logs/summarize_sweeps.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 5),
    params:
        code=code("summarize_sweeps"),
        sheet=sheet_rows(TUMORS, "patient", "group"),
        model=BARRIER["model"],
    script:
        "../scripts/summarize_sweeps.py"


if TUMORS:
    OUTPUTS["barrier"] += rules.summarize_barrier.output
    on_offer = [EXAMPLE] if config["atlas"]["example"] else TUMORS
    mapped = {
        "cells": [f"results/barrier/cells/{sample}.parquet" for sample in on_offer],
        **barrier_tables("samples"),
    }
    panel(
        "storm_3d",
        "barrier",
        "barrier",
        "What lies at each distance from the tumour, averaged over sections.",
        barrier_tables("layers", "samples"),
    )
    panel(
        "storm_3e",
        "barrier",
        "barrier_maps",
        "Core, boundary and barrier in one section, and the detour of each effector cell.",
        mapped,
    )
    panel(
        "storm_3f",
        "barrier",
        "barrier",
        "Access to the core against boundary coverage, by tile. Abundance alone produces such slopes.",
        barrier_tables("tiles", "models"),
    )
    panel(
        "storm_s2_patients",
        "barrier",
        "barrier",
        "Access to the core against boundary coverage, by patient.",
        barrier_tables("patients", "correlations"),
    )
    panel(
        "barrier_null",
        "barrier",
        "barrier",
        "Each section's detour against relocations of its barrier, and the excess per patient.",
        barrier_tables("samples", "patients", "excess"),
    )
    panel(
        "barrier_gaps",
        "barrier",
        "barrier_maps",
        "The cheapest paths from effector cells to the core, and the gaps in the shell that they use.",
        mapped | barrier_tables("gaps"),
    )
    for parameter in SWEEPS:
        OUTPUTS["barrier"] += rules.summarize_sweeps.output
        panel(
            f"storm_s2_{parameter}",
            "barrier",
            "barrier",
            f"The barrier's metrics and tests for each value of `{parameter}`.",
            barrier_tables("sweep_samples", "sweep_models", "sweep_excess"),
            {"parameter": parameter},
            function="sweep",
        )
