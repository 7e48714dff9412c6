from stormwall.survival.barcodes import patient_of


def stained_sections():
    """Tumour sections with an H&E. Normal sections have motifs of their own, without these roles."""
    rows = {sample: SAMPLES[sample] for sample in TUMORS if SAMPLES[sample]["he_image"]}
    for sample, row in rows.items():
        if not row["he_alignment"]:
            raise WorkflowError(f"sample {sample}: `he_image` needs a matrix or landmarks in `he_alignment`")
    return {
        sample: {key: fetched(row[key]) for key in ("path", "he_image", "he_alignment")}
        for sample, row in rows.items()
    }


def slide_jobs(size):
    """Slides by job. A job with a single slide has that slide's name."""
    slides = [
        (name, {"path": fetched(row["path"]), "microns_per_pixel": row["microns_per_pixel"]})
        for name, row in SLIDES.items()
    ]
    return {
        slides[start][0] if size == 1 else f"batch_{start // size + 1}": dict(slides[start : start + size])
        for start in range(0, len(slides), size)
    }


def slide_files(slides):
    """A missing file is left to the job, which lists it, so that it cannot stop the other slides."""
    return [
        row["path"]
        for name, row in slides.items()
        if is_url(SLIDES[name]["path"]) or Path(row["path"]).exists()
    ]
