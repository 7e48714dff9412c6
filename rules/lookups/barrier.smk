def barrier_parts(folder, part):
    return [f"results/barrier/{folder}/{sample}.{part}.tsv" for sample in TUMORS]


def barrier_tables(*names):
    return {name: f"results/barrier/{name}.tsv" for name in names}
