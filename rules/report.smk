include: "lookups/report.smk"


rule assemble_figure:
    """The panels that this run has of one of the papers' figures, lettered as in the paper."""
    input:
        pdfs=lambda wildcards: panel_files(PAPER_FIGURES[wildcards.figure].values(), "pdf"),
        pngs=lambda wildcards: panel_files(PAPER_FIGURES[wildcards.figure].values(), "png"),
    output:
        pdf=report(
            "results/figures/{figure}.pdf",
            caption="../config/caption.rst",
            category="whole figures",
            labels={"figure": "{figure}"},
        ),
        png="results/figures/{figure}.png",
        legend="results/figures/{figure}.txt",
    log:
        "logs/assemble_figure/{figure}.log",
    benchmark:
        "logs/assemble_figure/{figure}.benchmark.tsv"
    wildcard_constraints:
        figure=r"[a-z]+_figure_s?\d+",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000, 20),
        runtime=minutes(10),
    params:
        code=code("assemble_figure"),
        letters=lambda wildcards: list(PAPER_FIGURES[wildcards.figure]),
        caption=lambda wildcards: " ".join(
            f"({letter}) {PANELS[name]['caption']}"
            for letter, name in PAPER_FIGURES[wildcards.figure].items()
        ),
        simulated=config["simulated"],
    script:
        "../scripts/assemble_figure.py"


rule write_report:
    """One page that opens offline: findings, what was skipped, maps, every panel, and the methods."""
    input:
        results=lambda _: report_sources(),
    output:
        page=report(
            "results/report.html",
            caption="../config/caption.rst",
            category="report",
            labels={"page": "findings, maps and methods"},
        ),
    log:
        "logs/write_report.log",
    benchmark:
        "logs/write_report.benchmark.tsv"
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        # Sections are read one at a time.
        mem_mb=memory(1200, 15, total=max),
        runtime=minutes(15, 5),
    params:
        code=code_hash(ROOT / "scripts/write_report.py", *ROOT.glob("scripts/stormwall/report/assets/*")),
        settings=config,
        sections={
            name: {key: row[key] for key in ("patient", "tissue", "group")} for name, row in SAMPLES.items()
        },
        spot_sections=list(SPOT_SAMPLES),
        panels={name: {key: spec[key] for key in ("target", "caption")} for name, spec in PANELS.items()},
        snakemake_version=snakemake_version,
        caption="The findings in plain words, a zoomable map of each section, and the methods.",
        simulated=config["simulated"],
    script:
        "../scripts/write_report.py"


OUTPUTS["figures"] += panel_files(PAPER_FIGURES, "pdf")
if SAMPLES or SPOT_SAMPLES or SLIDES or OUTPUTS["survival"]:
    OUTPUTS["report"].append("results/report.html")
