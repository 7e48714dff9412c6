include: "lookups/cohort.smk"


TUMOR_GROUPS = list(dict.fromkeys(filter(None, (SAMPLES[sample]["group"] for sample in TUMORS))))
for group in map(str, config["cohort"]["groups"]):
    if TUMORS and group not in TUMOR_GROUPS:
        raise WorkflowError(
            f"`cohort.groups`: no tumour section is in group {group!r} (found: {', '.join(TUMOR_GROUPS) or 'none'})"
        )


rule project_normals:
    input:
        fractions="results/atlas/fractions.tsv",
        markers="results/atlas/markers.tsv",
        roles=ROLE_FILES,
        counts=section_sums("counts", TUMORS),
        patients="results/barrier/patients.tsv",
    output:
        similarity="results/cohort/similarity.tsv",
        changes="results/cohort/changes.tsv",
        patients="results/cohort/patients.tsv",
        correlations="results/cohort/correlations.tsv",
    log:
        "logs/project_normals.log",
    benchmark:
        "logs/project_normals.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, 5),
    params:
        code=code("project_normals"),
        top_markers=config["atlas"]["top_markers"],
    script:
        "../scripts/project_normals.py"


rule compare_groups:
    input:
        patients="results/barrier/patients.tsv",
        enrichment="results/atlas/enrichment_sections.tsv",
        fractions="results/atlas/fractions.tsv",
        immune="results/atlas/immune.tsv",
        roles=ROLE_FILES,
        by_motif=section_sums("by_motif", TUMORS),
        gene_sets=GENE_SETS,
    output:
        measures="results/cohort/measures.tsv",
        tests="results/cohort/tests.tsv",
        genes="results/cohort/genes.tsv",
        signatures="results/cohort/signatures.tsv",
        go="results/cohort/go.tsv",
    log:
        "logs/compare_groups.log",
    benchmark:
        "logs/compare_groups.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, 5),
    params:
        code=code("compare_groups"),
        sheet=sheet_rows(TUMORS, "patient", "group"),
        cohort=config["cohort"],
        seed=config["seed"],
    script:
        "../scripts/compare_groups.py"


if TUMORS:
    OUTPUTS["cohort"] += [*rules.project_normals.output, *rules.compare_groups.output]
if TUMORS and NORMALS:
    panel(
        "storm_3g",
        "cohort",
        "cohort",
        "The detour ratio against the barrier's expansion from normal tissue to tumour.",
        cohort_tables("patients", "correlations"),
    )
    panel(
        "storm_3h",
        "cohort",
        "cohort",
        "Each patient's barrier fraction in normal tissue and in tumour, ordered by detour ratio.",
        cohort_tables("patients"),
    )
if len(TUMOR_GROUPS) > 1:
    panel(
        "storm_4a",
        "cohort",
        "terms",
        "Gene sets among the genes that differ between groups inside the barrier.",
        cohort_tables("go"),
    )
    for name, family, caption in [
        ("storm_4b", "contrast", "The four directional contrasts of neighbourhood enrichment, by group."),
        ("storm_4c", "composite", "The barrier's size and thickness composites, by group."),
        ("storm_4e", "immune", "Immune programmes in the tumour motifs, by group."),
        ("barrier_groups", "access", "The barrier's excess over its null and its access metrics, by group."),
    ]:
        panel(
            name,
            "cohort",
            "cohort",
            caption,
            cohort_tables("measures", "tests"),
            {"family": family},
            function="by_group",
        )
