def marker_file():
    shipped = {path.stem: str(path) for path in Path(workflow_file("config/markers")).glob("*.yaml")}
    return shipped.get(config["markers"]) or fetched(config["markers"])


def type_table(sample):
    return fetched(CELL_TYPES["table"].replace("{sample}", sample)) if CELL_TYPES["table"] else []


def sheet_rows(samples, *columns):
    """The sheet's cells that a rule needs, so that editing another column does not rerun it."""
    return [
        {"sample": sample} | {column: SAMPLES[sample].get(column) or None for column in columns}
        for sample in samples
    ]


def section_sums(part, samples):
    return [f"results/atlas/sections/{sample}.{part}.parquet" for sample in samples]


def atlas_panel(name, drawn_by, caption, *tables):
    """A panel drawn from tables of results/atlas/, the list of motifs or the roles."""
    others = {"motifs": MOTIF_LIST, "roles": ROLE_FILES}
    panel(
        name,
        "atlas",
        drawn_by,
        caption,
        {table: others.get(table, f"results/atlas/{table}.tsv") for table in tables},
    )
