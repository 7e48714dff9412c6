def cohort_tables(*names):
    return {name: f"results/cohort/{name}.tsv" for name in names}
