"""The H&E classifier, and the slides that it mapped."""

import pandas as pd

from stormwall.report.content import Chapter, Finding, Weight
from stormwall.report.run import Run
from stormwall.report.words import count, counted, listed, number, percent, plain, yes_no


def chapter(run: Run) -> Chapter:
    result = Chapter(
        "histology",
        "H&E",
        "H&E",
        "An image classifier learns the motifs' roles from H&E patches around the cells, and is then applied"
        " to slides that have no molecular data. Its accuracy is agreement with the motifs, not with a"
        " pathologist.",
        ("histology",),
    )
    aligned = [
        table.assign(sample=name)
        for name in run.sections
        if (table := run.table(f"histology/alignment/{name}.tsv")) is not None
    ]
    if aligned:
        _add_alignments(result, pd.concat(aligned))
    backbones = run.rows("histology/backbones.tsv", "selected")
    if len(backbones):
        result.findings.append(_accuracy(run, backbones[backbones["selected"]].iloc[0]))
    elif not run.config["histology"]["model"] and (run.sections or run.config["slides"]):
        why = (
            "it takes H&E images of tumours from three patients, for training, validation and test"
            if aligned
            else "no tumour section has an H&E image (`he_image` and `he_alignment`)"
        )
        result.skipped.append(("Training the H&E classifier", why))
    has_model = len(backbones) or run.config["histology"]["model"]
    if len(slides := run.rows("histology/slides.tsv", "slide")):
        _add_slides(result, slides)
    elif run.config["slides"] or has_model:
        why = "no sheet of slides (`slides`) was given" if has_model else "there is no H&E classifier"
        result.skipped.append(("Mapping whole slides", why))
    return result


def _accuracy(run: Run, best: pd.Series) -> Finding:
    by_patient = run.config["histology"]["split"]["by"] == "patient"
    classes = run.rows("histology/classes.tsv", "class", "recall", "backbone")
    own = classes[classes["backbone"] == best["backbone"]]
    recalls = listed(
        f"{plain(name)} {percent(share)}" for name, share in zip(own["class"], own["recall"], strict=True)
    )
    return Finding(
        Weight.DESCRIBED,
        "From H&E alone, the classifier recovers the roles with a balanced accuracy of "
        f"{percent(best['balanced_accuracy'])}; guessing gives {percent(1 / max(len(own), 1))}.",
        f"{best['backbone']} was tested on {count(best['test_patches'])} patches of "
        f"{counted(best['test_patients'], 'patient')}. By class, it finds {recalls}.",
        (
            "Slides from another laboratory or scanner may fare worse."
            if by_patient
            else "Training and test were not split by patient, so this flatters the model."
        ),
    )


def _add_alignments(result: Chapter, alignments: pd.DataFrame) -> None:
    if doubtful := alignments.loc[~alignments["on_nuclei"], "sample"].tolist():
        headline = f"The H&E may be misaligned in {listed(doubtful)}."
        result.findings.append(
            Finding(Weight.CAUTION, headline, "The cells lie on tissue but not on nuclei.")
        )
    result.add_table(
        "How well the cells lie on their H&E.",
        alignments,
        "histology/alignment/",
        {
            "Section": ("sample", str),
            "Cells on stained tissue": ("on_tissue", percent),
            "On nuclei": ("on_nuclei", yes_no),
            "µm per pixel": ("microns_per_pixel", number),
            "Landmark error, µm": ("landmark_error_um", number),
        },
    )


def _add_slides(result: Chapter, slides: pd.DataFrame) -> None:
    mapped = slides[slides["status"] == "mapped"]
    if len(failed := slides.drop(mapped.index)):
        example = f"{failed['slide'].iloc[0]}: {failed['reason'].iloc[0]}"
        why = example if len(failed) == 1 else f"histology/slides.tsv has each reason, such as {example}"
        result.skipped.append((f"{counted(len(failed), 'slide')} of {len(slides)}", why))
    if len(mapped):
        share = mapped["barrier_fraction"]
        result.findings.append(
            Finding(
                Weight.DESCRIBED,
                f"{len(mapped)} of {counted(len(slides), 'whole slide')} were mapped.",
                f"The predicted barrier covers a median {percent(share.median())} of the tissue "
                f"({percent(share.min())} to {percent(share.max())}).",
                "Every piece of tissue gets one of the four classes, including normal tissue and artefacts.",
            )
        )
