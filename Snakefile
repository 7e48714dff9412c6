from snakemake.utils import min_version

min_version("9.0")


include: "rules/common.smk"


for (
    stage
) in "downloads sections motifs atlas barrier cohort compare histology survival boundary deconvolution subspots exports".split():
    if Path(workflow_file(f"rules/{stage}.smk")).exists():

        include: f"rules/{stage}.smk"


include: "rules/figures.smk"


if Path(workflow_file("rules/report.smk")).exists():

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
