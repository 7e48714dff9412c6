include: "lookups/subspots.smk"


rule split_spots:
    """Share each spot's counts out among its cell types."""
    input:
        spots="results/spots/{sample}/spots.h5ad",
        locations="results/spots/{sample}/locations.tsv",
        rna="results/spots/{sample}/proportions.tsv",
        signatures=lambda wildcards: reference_file(wildcards.sample, "signatures.h5ad"),
    output:
        subspots="results/spots/{sample}/subspots.h5ad",
    log:
        "logs/split_spots/{sample}.log",
    benchmark:
        "logs/split_spots/{sample}.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 25),
        runtime=minutes(10, 20),
    params:
        code=code("split_spots"),
        weights=SUBSPOTS["weights"],
    script:
        "../scripts/split_spots.py"


rule find_subtypes:
    """Integrate the sub-spots, cluster each type, and compare the subtypes' shares between regions."""
    input:
        sections=spot_results("subspots.h5ad", DECONVOLVED),
    output:
        subspots="results/subspots/subspots.parquet",
        markers="results/subspots/markers.tsv",
        enrichment="results/subspots/enrichment.tsv",
        enrichment_tests="results/subspots/enrichment_tests.tsv",
    log:
        "logs/find_subtypes.log",
    benchmark:
        "logs/find_subtypes.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000, 3),
        runtime=minutes(15, 20),
    params:
        code=code("find_subtypes"),
        groups=SPOT_GROUPS,
        patients=SPOT_PATIENTS,
        settings=SUBSPOTS["subtypes"],
        paired=SUBSPOTS["paired"],
        seed=config["seed"],
    script:
        "../scripts/find_subtypes.py"


rule project_subtypes:
    """Score the subtypes' signatures in every section, with or without a reference."""
    input:
        spots=spot_results("spots.h5ad", SPOT_SAMPLES),
        locations=spot_results("locations.tsv", SPOT_SAMPLES),
        markers="results/subspots/markers.tsv",
    output:
        signatures="results/subspots/signatures.tsv",
        signature_scores="results/subspots/signature_scores.parquet",
        signature_regions="results/subspots/signature_regions.tsv",
        signature_tests="results/subspots/signature_tests.tsv",
    log:
        "logs/project_subtypes.log",
    benchmark:
        "logs/project_subtypes.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000, 1),
        runtime=minutes(10, 10),
    params:
        code=code("project_subtypes"),
        patients=SPOT_PATIENTS,
        genes=SUBSPOTS["signature_genes"],
        paired=SUBSPOTS["paired"],
    script:
        "../scripts/project_subtypes.py"


rule boundary_genes:
    """The boundary's genes and gene sets, and its rings."""
    input:
        spots=spot_results("spots.h5ad", SPOT_SAMPLES),
        locations=spot_results("locations.tsv", SPOT_SAMPLES),
        gene_sets=fetched(config["references"]["gene_sets"]) or [],
    output:
        genes="results/subspots/boundary_genes.tsv",
        signature="results/subspots/boundary_signature.tsv",
        gene_sets="results/subspots/boundary_gene_sets.tsv",
        rings="results/subspots/rings.tsv",
    log:
        "logs/boundary_genes.log",
    benchmark:
        "logs/boundary_genes.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000, 1),
        runtime=minutes(10, 10),
    params:
        code=code("boundary_genes"),
        samples=list(SPOT_SAMPLES),
        settings=SUBSPOTS["boundary_genes"],
        shown_genes=SUBSPOTS["panels"]["genes"],
    script:
        "../scripts/boundary_genes.py"


rule boundary_communication:
    """Ligand-receptor pairs among the subtypes at the boundary and in its two rings."""
    input:
        sections=spot_results("subspots.h5ad", DECONVOLVED),
        subspots="results/subspots/subspots.parquet",
    output:
        communication="results/subspots/communication.tsv",
    log:
        "logs/boundary_communication.log",
    benchmark:
        "logs/boundary_communication.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(2500, 1),
        runtime=minutes(20, 20),
    params:
        code=code("boundary_communication"),
        samples=DECONVOLVED,
        settings=SUBSPOTS["communication"],
        seed=config["seed"],
    script:
        "../scripts/boundary_communication.py"


rule immune_exclusion:
    """The boundary signature in a bulk cohort, against infiltration and survival."""
    input:
        **SURVIVAL_INPUTS,
        infiltration=fetched(SURVIVAL["infiltration"]) or [],
        signature="results/subspots/boundary_signature.tsv",
    output:
        scores="results/subspots/exclusion_scores.tsv",
        infiltration="results/subspots/exclusion_infiltration.tsv",
        infiltration_tests="results/subspots/exclusion_infiltration_tests.tsv",
        survival="results/subspots/exclusion_survival.tsv",
        curves="results/subspots/exclusion_curves.tsv",
        left_out="results/subspots/exclusion_left_out.tsv",
    log:
        "logs/immune_exclusion.log",
    benchmark:
        "logs/immune_exclusion.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000, 30),
        runtime=minutes(20, 600),
    params:
        code=code("immune_exclusion"),
        settings={key: SURVIVAL[key] for key in ("expression_scale", "time_unit", "min_events")},
        seed=config["seed"],
    script:
        "../scripts/immune_exclusion.py"


rule drug_connectivity:
    """Perturbations that mimic or reverse the boundary's genes."""
    input:
        **{key: fetched(entry) or [] for key, entry in config["drugs"].items()},
        query="results/subspots/boundary_signature.tsv",
    output:
        drugs="results/subspots/drugs.tsv",
    log:
        "logs/drug_connectivity.log",
    benchmark:
        "logs/drug_connectivity.benchmark.tsv"
    conda:
        "../envs/subspots.yaml"
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(15, 5),
    params:
        code=code("drug_connectivity"),
    script:
        "../scripts/drug_connectivity.py"


if SPOT_SAMPLES:
    OUTPUTS["subspots"] += rules.boundary_genes.output
    subspot_panel(
        "5a", "boundary_niche", "Genes ranked by fold change at the boundary.", genes="boundary_genes.tsv"
    )
    subspot_panel(
        "5c",
        "boundary_niche",
        "The boundary, with its inner and outer rings.",
        SHOWN_SPOTS,
        rings="rings.tsv",
    )
    subspot_panel("5h", "boundary_niche", "T-cell genes in the section.", SHOWN_SPOTS, rings="rings.tsv")
    if config["references"]["gene_sets"]:
        subspot_panel(
            "5b", "boundary_niche", "Gene sets of the boundary's genes.", terms="boundary_gene_sets.tsv"
        )
    if config["drugs"]["signatures"]:
        OUTPUTS["subspots"] += rules.drug_connectivity.output
        caption = "Perturbations that most reverse and most mimic the boundary's genes."
        subspot_panel("s7f", "exclusion", caption, drugs="drugs.tsv")

if DECONVOLVED:
    OUTPUTS["subspots"] += [*rules.project_subtypes.output, *rules.boundary_communication.output]
    spot_groups = list(dict.fromkeys(SPOT_GROUPS.values()))
    first_group = {"group": spot_groups[0]}
    with_subspots = {"subspots": "subspots.parquet"}
    with_pairs = {"pairs": "communication.tsv"}
    subspot_panel("4c", "subtypes", "Sub-spots by cell type, section and region.", **with_subspots)
    for group, myeloid, fibroblast in zip(spot_groups, ("defg", "hijk"), ("lmno", "pqrs")):
        subtype_panels(myeloid, group, "myeloid", "myeloid cells")
        subtype_panels(fibroblast, group, "fibroblast", "fibroblasts")
    subspot_panel(
        "5d", "boundary_niche", "Composition of the spots in the three rings.", SHOWN_SPOTS, **with_subspots
    )
    subspot_panel(
        "5e", "boundary_niche", "Each subtype's share of the RNA in each ring.", first_group, **with_subspots
    )
    caption = "Summed probability of the significant ligand-receptor pairs at the boundary."
    subspot_panel("5f", "communication", caption, first_group, **with_subspots, **with_pairs)
    subspot_panel(
        "5g", "communication", "The strongest ligand families of the main senders.", first_group, **with_pairs
    )
    subspot_panel(
        "5i",
        "subtypes",
        "Each subtype's share of the T cells in each region; a point is a section.",
        first_group | {"role": "t_cell"},
        "subtype_shares",
        shares="enrichment.tsv",
        tests="enrichment_tests.tsv",
        **with_subspots,
    )

if HAS_BULK:
    OUTPUTS["subspots"] += rules.immune_exclusion.output
    subspot_panel(
        "5j",
        "exclusion",
        "Immune infiltration of bulk tumours with a low and a high immune-exclusion score.",
        scores="exclusion_scores.tsv",
        values="exclusion_infiltration.tsv",
        tests="exclusion_infiltration_tests.tsv",
    )
    if SURVIVAL_INPUTS["clinical"]:
        subspot_panel(
            "5k",
            "exclusion",
            "Overall and progression-free survival by immune-exclusion score.",
            scores="exclusion_scores.tsv",
            curves="exclusion_curves.tsv",
            tests="exclusion_survival.tsv",
        )
