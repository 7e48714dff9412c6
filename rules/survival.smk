include: "lookups/survival.smk"


SURVIVAL = config["survival"]


SURVIVAL_INPUTS = {key: survival_files(key) for key in ("expression", "clinical", "gene_map")}
SURVIVAL_MODEL = {key: SURVIVAL[key] for key in ("endpoint", "covariates", "min_events")}
DERIVED_SIGNATURES = [path for path in OUTPUTS["cohort"] if path == "results/cohort/signatures.tsv"]


rule read_clinical:
    input:
        clinical=SURVIVAL_INPUTS["clinical"],
    output:
        table="results/survival/clinical.tsv",
    log:
        "logs/read_clinical.log",
    benchmark:
        "logs/read_clinical.benchmark.tsv"
    conda:
        "../envs/survival.yaml"
    threads: 1
    resources:
        mem_mb=memory(500, 30),
        runtime=minutes(5),
    params:
        code=code("read_clinical"),
        covariates=SURVIVAL["covariates"],
        time_unit=SURVIVAL["time_unit"],
    script:
        "../scripts/read_clinical.py"


rule signature_survival:
    input:
        clinical="results/survival/clinical.tsv",
        expression=SURVIVAL_INPUTS["expression"],
        gene_map=SURVIVAL_INPUTS["gene_map"],
        derived=DERIVED_SIGNATURES,
    output:
        tests="results/survival/signatures.tsv",
        curves="results/survival/signature_curves.tsv",
        exclusions="results/survival/signature_exclusions.tsv",
        scores="results/survival/signature_scores.tsv",
        genes="results/survival/signature_genes.tsv",
    log:
        "logs/signature_survival.log",
    benchmark:
        "logs/signature_survival.benchmark.tsv"
    conda:
        "../envs/survival.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 25),
        runtime=minutes(10, 10),
    params:
        **SURVIVAL_MODEL,
        **{
            key: SURVIVAL[key]
            for key in "signatures expression_scale score min_gene_fraction age_cutoff".split()
        },
        code=code("signature_survival"),
    script:
        "../scripts/signature_survival.py"


rule biomarker_survival:
    input:
        clinical="results/survival/clinical.tsv",
        biomarkers="results/histology/patients.tsv",
    output:
        tests="results/survival/biomarkers.tsv",
        curves="results/survival/biomarker_curves.tsv",
        exclusions="results/survival/biomarker_exclusions.tsv",
        bootstrap="results/survival/bootstrap.tsv",
    log:
        "logs/biomarker_survival.log",
    benchmark:
        "logs/biomarker_survival.benchmark.tsv"
    conda:
        "../envs/survival.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        **SURVIVAL_MODEL,
        code=code("biomarker_survival"),
        bootstrap=SURVIVAL["bootstrap"],
        seed=config["seed"],
    script:
        "../scripts/biomarker_survival.py"


if SURVIVAL_INPUTS["clinical"]:
    OUTPUTS["check"] += rules.read_clinical.output

if SURVIVAL_INPUTS["clinical"] and SURVIVAL_INPUTS["expression"]:
    OUTPUTS["survival"] += rules.signature_survival.output
    for name, caption in {
        "storm_4d": "Survival by signature score, split at the median of all patients and of each age group.",
        "storm_4f": "Survival of all patients by a second signature's score, split at the median.",
    }.items():
        if SURVIVAL["panels"][name] or DERIVED_SIGNATURES:
            survival_panel(
                name,
                rules.signature_survival,
                ("tests", "curves"),
                caption,
                signature=SURVIVAL["panels"][name],
                named=list(SURVIVAL["signatures"]),
                endpoint=SURVIVAL["endpoint"],
            )

if SURVIVAL_INPUTS["clinical"] and MAPS_SLIDES:
    OUTPUTS["survival"] += rules.biomarker_survival.output
    for name, caption in {
        "storm_5d": "Survival in stage III/IV by the H&E immune-exclusion score, split at the median.",
        "storm_5e": "Survival in stage III/IV by tertile of the H&E barrier composite.",
    }.items():
        survival_panel(
            name, rules.biomarker_survival, ("tests", "curves"), caption, endpoint=SURVIVAL["endpoint"]
        )
    survival_panel(
        "storm_5f",
        rules.biomarker_survival,
        ("tests",),
        "Hazard ratio per standard deviation of each H&E biomarker in stage III/IV, with its 95% interval.",
    )
    survival_panel(
        "storm_5g",
        rules.biomarker_survival,
        ("tests", "bootstrap"),
        "The barrier composite's hazard ratio in stage III/IV, over bootstrap resamples of the patients.",
    )
