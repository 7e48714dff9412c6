INTERPRET = config["interpret"]
if INTERPRET["url"] and not INTERPRET["model"]:
    raise WorkflowError("`interpret.url` needs `interpret.model`, the name of a model that it serves.")


rule gather_evidence:
    """Sends nothing, so the evidence can be read before an endpoint is set."""
    input:
        markers="results/atlas/markers.tsv",
        programs=["results/atlas/modules.tsv", "results/atlas/immune.tsv"],
        terms="results/atlas/go.tsv",
        contacts="results/atlas/enrichment.tsv",
    output:
        evidence="results/interpretation/evidence.json",
    log:
        "logs/gather_evidence.log",
    benchmark:
        "logs/gather_evidence.benchmark.tsv"
    conda:
        "../envs/atlas.yaml"
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        code=code("gather_evidence"),
        tissues=TISSUES,
        markers=INTERPRET["markers"],
    script:
        "../scripts/gather_evidence.py"


TARGETS["interpret"] = "`interpret.url`, `interpret.model` and `samples`"
OUTPUTS["interpret"] = []
if SAMPLES and INTERPRET["url"]:

    rule name_motifs:
        """Local, because compute nodes often have no network and the key need not travel to them."""
        input:
            evidence=rules.gather_evidence.output.evidence,
            markers="results/atlas/markers.tsv",
        output:
            names="results/interpretation/names.tsv",
        log:
            "logs/name_motifs.log",
        benchmark:
            "logs/name_motifs.benchmark.tsv"
        localrule: True
        conda:
            "../envs/interpret.yaml"
        threads: 1
        resources:
            mem_mb=memory(500),
            runtime=minutes(60),
        params:
            code=code("name_motifs"),
            settings=INTERPRET,
        script:
            "../scripts/name_motifs.py"

    OUTPUTS["interpret"] += rules.name_motifs.output
