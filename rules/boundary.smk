include: "lookups/boundary.smk"


rule assemble_space_ranger:
    input:
        matrix=lambda wildcards: fetched(SPOT_SAMPLES[wildcards.sample]["path"]),
        spatial=lambda wildcards: fetched(SPOT_SAMPLES[wildcards.sample]["spatial"]),
    output:
        folder=directory("results/spots/{sample}/space_ranger"),
    log:
        "logs/assemble_space_ranger/{sample}.log",
    benchmark:
        "logs/assemble_space_ranger/{sample}.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        mem_mb=memory(600),
        runtime=minutes(10),
    params:
        code=code("assemble_space_ranger"),
    script:
        "../scripts/assemble_space_ranger.py"


rule read_gene_positions:
    input:
        positions=fetched(config["references"]["gene_positions"] or GENCODE),
    output:
        positions="results/boundary/gene_positions.parquet",
    log:
        "logs/read_gene_positions.log",
    benchmark:
        "logs/read_gene_positions.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10),
    params:
        code=code("read_gene_positions"),
    script:
        "../scripts/read_gene_positions.py"


rule check_spots:
    input:
        sections=lambda _: [file for sample in SPOT_SAMPLES for file in spots_files(sample)],
        outlines=[fetched(SPOT_SAMPLES[sample]["outline"]) for sample in SPOTS_WITH_OUTLINE],
        images=[image for sample in SPOTS_WITH_IMAGE if (image := spots_image(sample))],
        positions=rules.read_gene_positions.output.positions,
    output:
        table="results/check/spots.tsv",
    log:
        "logs/check_spots.log",
    benchmark:
        "logs/check_spots.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10, 1),
    params:
        code=code("check_spots"),
        samples={
            name: {
                "path": spots_path(name),
                "microns_per_unit": row["microns_per_unit"],
                "outline": fetched(row["outline"]),
            }
            for name, row in SPOT_SAMPLES.items()
        },
    script:
        "../scripts/check_spots.py"


rule read_spots:
    input:
        section=lambda wildcards: spots_files(wildcards.sample),
        positions=rules.read_gene_positions.output.positions,
    output:
        spots="results/spots/{sample}/spots.h5ad",
    log:
        "logs/read_spots/{sample}.log",
    benchmark:
        "logs/read_spots/{sample}.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        # Compressed counts unpack to about eight times their size, and QC holds three copies.
        mem_mb=memory(800, 25),
        runtime=minutes(10, 10),
    params:
        code=code("read_spots"),
        path=lambda wildcards: spots_path(wildcards.sample),
        microns_per_unit=lambda wildcards: SPOT_SAMPLES[wildcards.sample]["microns_per_unit"],
        options={**BOUNDARY["qc"], "pool_um": BOUNDARY["pool_um"]},
    script:
        "../scripts/read_spots.py"


rule spot_morphology:
    input:
        spots=rules.read_spots.output.spots,
        image=lambda wildcards: spots_image(wildcards.sample) or spots_path(wildcards.sample),
        weights=backbone_weights("resnet50"),
    output:
        morphology="results/spots/{sample}/morphology.npz",
    log:
        "logs/spot_morphology/{sample}.log",
    benchmark:
        "logs/spot_morphology/{sample}.benchmark.tsv"
    conda:
        "../envs/morphology.yaml"
    threads: 4
    resources:
        # A JPEG or PNG is decoded whole, to about fifteen times its size.
        mem_mb=memory(2000, 15),
        runtime=minutes(30, 10),
    params:
        code=code("spot_morphology"),
        image=lambda wildcards: spots_image(wildcards.sample),
        folder=lambda wildcards: spots_path(wildcards.sample),
        tile_um=BOUNDARY["morphology"]["tile_um"],
        tile_px=BOUNDARY["morphology"]["tile_px"],
        seed=config["seed"],
    script:
        "../scripts/spot_morphology.py"


rule call_boundary:
    input:
        spots=rules.read_spots.output.spots,
        morphology=lambda wildcards: spot_results(
            "morphology.npz", {wildcards.sample} & set(SPOTS_WITH_IMAGE)
        ),
        outline=lambda wildcards: fetched(SPOT_SAMPLES[wildcards.sample]["outline"]) or [],
    output:
        locations="results/spots/{sample}/locations.tsv",
        clusters="results/spots/{sample}/clusters.tsv",
        copy_number="results/spots/{sample}/copy_number.tsv",
        outline="results/spots/{sample}/outline.tsv",
        call="results/spots/{sample}/call.tsv",
    log:
        "logs/call_boundary/{sample}.log",
    benchmark:
        "logs/call_boundary/{sample}.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 8),
        runtime=minutes(10, 10),
    params:
        code=code("call_boundary"),
        settings=lambda wildcards: boundary_settings(wildcards.sample),
        override=lambda wildcards: SPOT_OVERRIDES.get(wildcards.sample, {}),
        seed=config["seed"],
    script:
        "../scripts/call_boundary.py"


rule list_boundary_calls:
    input:
        calls=spot_results("call.tsv", SPOT_SAMPLES),
    output:
        calls="results/boundary/calls.tsv",
    log:
        "logs/list_boundary_calls.log",
    benchmark:
        "logs/list_boundary_calls.benchmark.tsv"
    conda:
        "../envs/boundary.yaml"
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        code=code("list_boundary_calls"),
    script:
        "../scripts/list_boundary_calls.py"


if SPOT_SAMPLES:
    OUTPUTS["check"].append(rules.check_spots.output.table)
    OUTPUTS["boundary"] += [
        *spot_results("locations.tsv", SPOT_SAMPLES),
        rules.list_boundary_calls.output.calls,
    ]
    boundary_panel("cottrazm_2a", "Malignant, boundary and non-malignant spots.", SPOT_SAMPLES)
    boundary_panel("cottrazm_2b", "The copy-number score by location.", SPOT_SAMPLES)
    boundary_panel("cottrazm_2c", "The tumour signature of each spot.", SPOT_SAMPLES)
    boundary_panel("cottrazm_2d", "The tumour signature by location.", SPOT_SAMPLES)
    boundary_panel(
        "cottrazm_2e",
        "The H&E image with the boundary spots, and the outline where one is given.",
        SPOTS_WITH_IMAGE,
        {"outlines": "outline.tsv", "images": "morphology.npz"},
    )
    boundary_panel(
        "cottrazm_2f",
        "The given outline and the boundary spots.",
        SPOTS_WITH_OUTLINE,
        {"outlines": "outline.tsv"},
    )
    boundary_panel(
        "cottrazm_2g",
        "The shortest line from each boundary spot to the given outline.",
        SPOTS_WITH_OUTLINE,
        {"outlines": "outline.tsv"},
        function="cottrazm_2f",
        segments=True,
    )
    boundary_panel(
        "boundary_evidence",
        "What each call rests on: clusters, reference and core, and copy number.",
        SPOT_SAMPLES,
        {"profiles": "copy_number.tsv", "calls": "call.tsv"},
    )
if SPOTS_WITH_OUTLINE:
    panel(
        "cottrazm_2h",
        "boundary",
        "boundary",
        caption="The share of boundary spots within one spot of the given outline.",
        inputs={"calls": rules.list_boundary_calls.output.calls},
    )
