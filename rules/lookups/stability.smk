def planned_refits(seeds, leave_out_patients):
    patients = list(dict.fromkeys(SAMPLES[sample]["patient"] for sample in TUMORS))
    if (seeds or leave_out_patients) and "tumor" not in TRAINED:
        raise WorkflowError("`atlas.stability` refits the tumour model, and this run trains none.")
    if leave_out_patients and len(patients) < 2:
        raise WorkflowError("`atlas.stability.leave_out_patients` needs tumours of two patients.")
    refits = {f"seed_{seed}": {"change": "another seed", "seed": seed, "patient": None} for seed in seeds}
    for number, patient in enumerate(patients[:leave_out_patients], start=1):
        refits[f"without_{number}"] = {
            "change": "a patient left out",
            "seed": config["seed"],
            "patient": patient,
        }
    return refits
