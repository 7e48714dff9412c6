include: "lookups/downloads.smk"


RESOURCES = Path(config["downloads"]["folder"])
GDC = config["downloads"]["gdc"]
URLS = {}


# Compute nodes may be offline.
localrules:
    download_file,
    download_folder,
    download_weights,


GDC_MANIFEST = fetched(GDC["manifest"] or (GDC["projects"] and gdc_manifest_url(GDC["api"], GDC["projects"])))
if GDC_MANIFEST:

    rule gdc_manifest:
        """List the slides to fetch. They become jobs in the next run."""
        input:
            GDC_MANIFEST,

    if Path(GDC_MANIFEST).exists() or not GDC_MANIFEST.startswith(f"{RESOURCES}/files/"):
        SLIDES.update(gdc_slides(GDC_MANIFEST))
    else:
        logger.warning(
            "The GDC slides are not listed yet: run the target `gdc_manifest`, then run again."
        )
        OUTPUTS["check"].append(GDC_MANIFEST)


# No script, env or `code` parameter: a change to any, as on reinstalling, would fetch a terabyte again.
rule download_file:
    output:
        file=f"{RESOURCES}/files/{{key,[0-9a-f]+}}/{{name,[^/]+}}",
    log:
        "logs/download/{key}.{name}.log",
    threads: 1
    resources:
        mem_mb=500,
    params:
        url=lambda wildcards: URLS[wildcards.key],
    run:
        fetch = download_folder if hasattr(output, "folder") else download
        fetch(params.url, output[0])


use rule download_file as download_folder with:
    output:
        folder=directory(f"{RESOURCES}/folders/{{key,[0-9a-f]+}}/{{name,[^/]+}}"),


rule download_weights:
    output:
        weights=f"{RESOURCES}/weights/{{backbone,[^/]+}}.safetensors",
    log:
        "logs/download_weights/{backbone}.log",
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=1500,
    script:
        "../scripts/download_weights.py"
