SUBSPOTS = config["subspots"]
SHOWN_SPOTS = {"sample": named_section("subspots.panels.sample", SUBSPOTS["panels"]["sample"], SPOT_SAMPLES)}
SPOT_PATIENTS = {name: row["patient"] or name for name, row in SPOT_SAMPLES.items()}
# Sections are integrated within a group, such as a cancer type.
SPOT_GROUPS = {name: SPOT_SAMPLES[name].get("group") or "all" for name in DECONVOLVED}
HAS_BULK = bool(SPOT_SAMPLES and SURVIVAL_INPUTS["expression"])


def subspot_files(**names):
    return {key: f"results/subspots/{name}" for key, name in names.items()}


def subspot_panel(name, module, caption, params=None, function=None, **inputs):
    panel(f"cottrazm_{name}", "subspots", module, caption, subspot_files(**inputs), params, function)


def subtype_panels(letters, group, role, noun):
    """The paper shows the same four panels for myeloid cells and fibroblasts, in two cancer types."""
    views = {
        "subtype_umap": (f"Subtypes of {noun} among the sub-spots.", {}),
        "subtype_shares": (
            f"Each subtype's share of the {noun} in each region; a point is a section.",
            {"shares": "enrichment.tsv", "tests": "enrichment_tests.tsv"},
        ),
        "subtype_genes": (
            f"The genes that name the subtypes of {noun}.",
            {"scores": "signature_scores.parquet"},
        ),
        "subtype_fractions": (f"Each spot's share of RNA from each subtype of {noun}.", {}),
    }
    for letter, (function, (caption, inputs)) in zip(letters, views.items()):
        params = {"group": group, "role": role} | (
            {} if function in ("subtype_umap", "subtype_shares") else SHOWN_SPOTS
        )
        subspot_panel(
            f"4{letter}", "subtypes", caption, params, function, subspots="subspots.parquet", **inputs
        )
