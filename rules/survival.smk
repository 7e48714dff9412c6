SURVIVAL = config["survival"]


def survival_files(key):
    entries = SURVIVAL[key] or []
    return [fetched(entry) for entry in ([entries] if isinstance(entries, str) else entries)]


SURVIVAL_INPUTS = {key: survival_files(key) for key in ("expression", "clinical", "gene_map")}
