include: "lookups/atlas.smk"


CELL_TYPES = config["cell_types"]
LEARNS_TYPES = not (CELL_TYPES["column"] or CELL_TYPES["table"])
GENE_SETS = fetched(config["references"]["gene_sets"]) or []
ROLE_FILES = ["results/atlas/roles.tsv", "results/atlas/roles_unfilled.tsv"]
MOTIF_LIST = "results/motifs/motifs.tsv"
# The sections that cohort matrices and panels describe.
SHOWN = TUMORS or NORMALS
EXAMPLE = config["atlas"]["example"] or next(iter(SHOWN), None)
if SAMPLES and EXAMPLE not in SHOWN:
    raise WorkflowError(f"`atlas.example`: {EXAMPLE!r} is not among the sections {', '.join(SHOWN)}")
if CELL_TYPES["column"] and CELL_TYPES["table"]:
    raise WorkflowError("Set either `cell_types.column` or `cell_types.table`, not both.")


MARKER_FILE = marker_file()
TYPE_TABLES = {sample: type_table(sample) for sample in SAMPLES}


rule check_atlas:
    input:
        markers=MARKER_FILE,
        gene_sets=[GENE_SETS] if GENE_SETS and GENE_SETS == config["references"]["gene_sets"] else [],
        tables=sorted(set(filter(None, TYPE_TABLES.values()))),
    output:
        table="results/check/atlas.tsv",
    log:
        "logs/check_atlas.log",
    benchmark:
        "logs/check_atlas.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 20),
        runtime=minutes(10, 5),
    params:
        code=code("check_atlas"),
    script:
        "../scripts/check_atlas.py"


rule fit_cell_types:
    input:
        sections=[f"results/sections/{sample}.h5ad" for sample in sorted(SAMPLES)],
        markers=MARKER_FILE,
    output:
        model="results/atlas/cell_typer.npz",
        clusters="results/atlas/cell_type_clusters.tsv",
    log:
        "logs/fit_cell_types.log",
    benchmark:
        "logs/fit_cell_types.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        # One section at a time, beside the sample of cells.
        mem_mb=memory(1000 + CELL_TYPES["sampled_cells"] // 50, 2, total=max),
        runtime=minutes(15, 1),
    params:
        code=code("fit_cell_types"),
        sampled_cells=CELL_TYPES["sampled_cells"],
        resolution=CELL_TYPES["resolution"],
        min_score=CELL_TYPES["min_score"],
        seed=config["seed"],
    script:
        "../scripts/fit_cell_types.py"


rule profile_section:
    input:
        section="results/sections/{sample}.h5ad",
        cells="results/cells/{sample}.parquet",
        model="results/atlas/cell_typer.npz" if LEARNS_TYPES else [],
        table=lambda wildcards: TYPE_TABLES[wildcards.sample],
    output:
        cell_types="results/cell_types/{sample}.parquet",
        counts="results/atlas/sections/{sample}.counts.parquet",
        by_motif="results/atlas/sections/{sample}.by_motif.parquet",
        by_type="results/atlas/sections/{sample}.by_type.parquet",
        ranks="results/atlas/sections/{sample}.ranks.parquet",
    log:
        "logs/profile_section/{sample}.log",
    benchmark:
        "logs/profile_section/{sample}.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        # The counts, their log values and the sort keys of the marker test.
        mem_mb=memory(700, 4),
        runtime=minutes(10, 5),
    params:
        code=code("profile_section"),
        column=CELL_TYPES["column"],
        min_confidence=CELL_TYPES["min_confidence"],
    script:
        "../scripts/profile_section.py"


rule assign_roles:
    input:
        markers=MARKER_FILE,
        motifs=MOTIF_LIST,
        counts=section_sums("counts", SAMPLES),
        by_motif=section_sums("by_motif", TUMORS),
        by_type=section_sums("by_type", SAMPLES),
    output:
        roles=ROLE_FILES[0],
        unfilled=ROLE_FILES[1],
        evidence="results/atlas/role_evidence.tsv",
    log:
        "logs/assign_roles.log",
    benchmark:
        "logs/assign_roles.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 5),
    params:
        code=code("assign_roles"),
        roles=config["roles"],
        learned_types=LEARNS_TYPES,
    script:
        "../scripts/assign_roles.py"


rule build_atlas:
    input:
        markers=MARKER_FILE,
        gene_sets=GENE_SETS,
        counts=section_sums("counts", SAMPLES),
        by_motif=section_sums("by_motif", SAMPLES),
        ranks=section_sums("ranks", SAMPLES),
    output:
        fractions="results/atlas/fractions.tsv",
        composition="results/atlas/composition.tsv",
        recurrence="results/atlas/recurrence.tsv",
        markers="results/atlas/markers.tsv",
        go="results/atlas/go.tsv",
        modules="results/atlas/modules.tsv",
        immune="results/atlas/immune.tsv",
    log:
        "logs/build_atlas.log",
    benchmark:
        "logs/build_atlas.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, 5),
    params:
        code=code("build_atlas"),
        sheet=sheet_rows(SAMPLES, "patient", "tissue", "batch"),
        top_markers=config["atlas"]["top_markers"],
        max_share=config["atlas"]["max_share"],
    script:
        "../scripts/build_atlas.py"


rule enrich_section:
    input:
        cells="results/cells/{sample}.parquet",
        graph="results/graphs/{sample}.npz",
        roles=lambda wildcards: ROLE_FILES if SAMPLES[wildcards.sample]["tissue"] == "tumor" else [],
    output:
        pairs="results/enrichment/{sample}.tsv",
        interface="results/enrichment/interface/{sample}.tsv",
    log:
        "logs/enrich_section/{sample}.log",
    benchmark:
        "logs/enrich_section/{sample}.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(600, 8),
        runtime=minutes(10, 20),
    params:
        code=code("enrich_section"),
        permutations=config["enrichment"]["permutations"],
        seed=config["seed"],
    script:
        "../scripts/enrich_section.py"


rule combine_enrichment:
    input:
        pairs=[f"results/enrichment/{sample}.tsv" for sample in SHOWN],
        interface=[f"results/enrichment/interface/{sample}.tsv" for sample in SHOWN],
    output:
        sections="results/atlas/enrichment_sections.tsv",
        cohort="results/atlas/enrichment.tsv",
        compartments="results/atlas/compartments.tsv",
        interface="results/atlas/interface.tsv",
    log:
        "logs/combine_enrichment.log",
    benchmark:
        "logs/combine_enrichment.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 5),
    params:
        code=code("combine_enrichment"),
        sheet=sheet_rows(SHOWN, "patient"),
        cluster_on=config["enrichment"]["cluster_on"],
        compartments=config["enrichment"]["compartments"],
    script:
        "../scripts/combine_enrichment.py"


rule crop_stain:
    input:
        cells="results/cells/{sample}.parquet",
        image=lambda wildcards: fetched(SAMPLES[wildcards.sample]["he_image"]),
        alignment=lambda wildcards: fetched(SAMPLES[wildcards.sample]["he_alignment"]),
    output:
        stain="results/atlas/stain/{sample}.png",
    log:
        "logs/crop_stain/{sample}.log",
    benchmark:
        "logs/crop_stain/{sample}.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(15, 2),
    params:
        code=code("crop_stain"),
        section=lambda wildcards: fetched(SAMPLES[wildcards.sample]["path"]),
    script:
        "../scripts/crop_stain.py"


if SAMPLES:
    OUTPUTS["check"] += rules.check_atlas.output
    OUTPUTS["atlas"] += [*ROLE_FILES, *rules.build_atlas.output, *rules.combine_enrichment.output]
    OUTPUTS["atlas"] += [f"results/enrichment/{sample}.tsv" for sample in NORMALS]
    stained = SAMPLES[EXAMPLE]["he_image"] and SAMPLES[EXAMPLE]["he_alignment"]
    panel(
        "storm_2a",
        "atlas",
        "atlas",
        "One section coloured by motif" + (", beside its H&E." if stained else "."),
        {"cells": f"results/cells/{EXAMPLE}.parquet", "motifs": MOTIF_LIST}
        | ({"stain": f"results/atlas/stain/{EXAMPLE}.png"} if stained else {}),
        {"sample": EXAMPLE},
    )
    atlas_panel("storm_2b", "atlas", "Motif fractions in each section.", "fractions", "motifs")
    atlas_panel(
        "storm_2c", "atlas", "Each motif's fraction across sections.", "fractions", "recurrence", "motifs"
    )
    atlas_panel("storm_2d", "atlas", "Cell types in each motif.", "composition", "motifs")
    atlas_panel("storm_2e", "atlas", "The leading marker genes of each motif.", "markers", "motifs")
    atlas_panel("storm_2f", "atlas", "Module scores of each motif, by patient.", "modules", "motifs")
    atlas_panel(
        "storm_2g",
        "enrichment",
        "Mean neighbourhood enrichment, with the motifs clustered into compartments.",
        "enrichment",
        "compartments",
        "motifs",
    )
if TUMORS:
    atlas_panel(
        "storm_2h", "terms", "Gene sets among the markers of the immune and effector motifs.", "go", "roles"
    )
    atlas_panel("storm_3a", "terms", "Gene sets among the markers of the barrier motif.", "go", "roles")
    atlas_panel(
        "storm_3b",
        "enrichment",
        "The barrier's self-enrichment in each section.",
        "enrichment_sections",
        "enrichment",
        "roles",
        "motifs",
    )
    atlas_panel(
        "storm_3c",
        "enrichment",
        "Enrichment among interface barrier, other barrier, effector motif and each tumour motif.",
        "interface",
    )


include: "stability.smk"
