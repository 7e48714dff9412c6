from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"
include: "rules/downloads.smk"
include: "rules/sections.smk"
include: "rules/motifs.smk"
include: "rules/atlas.smk"
include: "rules/barrier.smk"
include: "rules/cohort.smk"
include: "rules/compare.smk"
include: "rules/histology.smk"
include: "rules/survival.smk"
include: "rules/boundary.smk"
include: "rules/deconvolution.smk"
include: "rules/subspots.smk"
include: "rules/exports.smk"
include: "rules/figures.smk"
include: "rules/report.smk"


rule all:
    """Everything that the given inputs allow."""
    default_target: True
    input:
        lambda _: outputs_of(*(target for target in TARGETS if target not in OPT_IN)),


for target in TARGETS:

    rule:
        name:
            target
        input:
            lambda _, target=target: outputs_of(target),
