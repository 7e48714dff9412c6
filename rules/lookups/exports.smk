# The tables that give a label the same colour in every section.
LABEL_TABLES = ["results/motifs/motifs.tsv", "results/motifs/domains.tsv", "results/atlas/composition.tsv"]


def result_if(pattern, samples):
    """An input that only these samples have."""
    return lambda wildcards: (
        expand(pattern, sample=wildcards.sample)[0] if wildcards.sample in samples else []
    )
