include: "lookups/histology.smk"


HISTOLOGY = config["histology"]
BACKBONES = HISTOLOGY["backbones"]


STAINED = stained_sections()
SLIDE_JOBS = slide_jobs(HISTOLOGY["inference"]["slides_per_job"])
if HISTOLOGY["split"]["by"] == "patient":
    CAN_TRAIN = len({SAMPLES[sample]["patient"] for sample in STAINED}) >= 3
else:
    CAN_TRAIN = len(STAINED) >= 2
TRAINS = CAN_TRAIN and not HISTOLOGY["model"]
HE_MODEL = "results/histology/model.safetensors" if TRAINS else fetched(HISTOLOGY["model"])
MAPS_SLIDES = bool(SLIDES and HE_MODEL)
PATCH_FILES = {
    "pixels": [f"results/histology/patches/{sample}.npy" for sample in STAINED],
    "labels": [f"results/histology/patches/{sample}.parquet" for sample in STAINED],
}
LOCAL_STAINED = {
    sample: row
    for sample, row in STAINED.items()
    if not any(is_url(SAMPLES[sample][key]) for key in ("he_image", "he_alignment"))
}
LOCAL_SLIDES = {
    name: row
    for slides in SLIDE_JOBS.values()
    for name, row in slides.items()
    if not is_url(SLIDES[name]["path"])
}
if (STAINED or SLIDES) and not HE_MODEL:
    logger.warning(
        "No H&E model is trained, and no slide mapped: that takes `he_image` for tumours of three patients "
        "(training, validation and test), or a trained `histology.model`."
    )


rule check_images:
    input:
        [row[key] for row in LOCAL_STAINED.values() for key in ("he_image", "he_alignment")],
        slide_files(LOCAL_SLIDES),
    output:
        table="results/check/images.tsv",
    log:
        "logs/check_images.log",
    benchmark:
        "logs/check_images.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(15),
    params:
        code=code("check_images"),
        sections=LOCAL_STAINED,
        slides=LOCAL_SLIDES,
    script:
        "../scripts/check_images.py"


rule cut_patches:
    input:
        cells="results/cells/{sample}.parquet",
        roles="results/atlas/roles.tsv",
        image=lambda wildcards: STAINED[wildcards.sample]["he_image"],
        alignment=lambda wildcards: STAINED[wildcards.sample]["he_alignment"],
    output:
        pixels="results/histology/patches/{sample}.npy",
        labels="results/histology/patches/{sample}.parquet",
        summary="results/histology/alignment/{sample}.tsv",
        overlay="results/histology/alignment/{sample}.jpg",
    log:
        "logs/cut_patches/{sample}.log",
    benchmark:
        "logs/cut_patches/{sample}.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        # A tiled image is read in blocks, whatever its size; a JPEG or PNG is decoded whole.
        mem_mb=memory(4000),
        runtime=minutes(15, 2),
    params:
        code=code("cut_patches"),
        section=lambda wildcards: STAINED[wildcards.sample]["path"],
        patches=HISTOLOGY["patches"],
        window_um=HISTOLOGY["window_um"],
        window_px=HISTOLOGY["window_px"],
        seed=config["seed"],
    script:
        "../scripts/cut_patches.py"


rule train_backbone:
    input:
        **PATCH_FILES,
        weights=lambda wildcards: backbone_weights(wildcards.backbone),
    output:
        model="results/histology/models/{backbone,[^/]+}/model.safetensors",
        history="results/histology/models/{backbone}/history.tsv",
        predictions="results/histology/models/{backbone}/predictions.parquet",
    log:
        "logs/train_backbone/{backbone}.log",
    benchmark:
        "logs/train_backbone/{backbone}.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 4
    resources:
        # The patches are mapped from disk, and are quickest when the page cache can hold them.
        mem_mb=memory(8000, 1),
        runtime=minutes(480),
        gpu=gpus(),
    params:
        code=code("train_backbone"),
        patients={sample: SAMPLES[sample]["patient"] for sample in STAINED},
        view={
            key: HISTOLOGY[key]
            for key in "window_um window_px input_size emphasis_sigma emphasis_floor".split()
        },
        split=HISTOLOGY["split"],
        training=HISTOLOGY["training"],
        precision=HISTOLOGY["precision"],
        device=config["device"],
        seed=config["seed"],
    script:
        "../scripts/train_backbone.py"


rule select_backbone:
    input:
        **PATCH_FILES,
        summaries=[f"results/histology/alignment/{sample}.tsv" for sample in STAINED],
        models=[f"results/histology/models/{backbone}/model.safetensors" for backbone in BACKBONES],
        predictions=[f"results/histology/models/{backbone}/predictions.parquet" for backbone in BACKBONES],
    output:
        model="results/histology/model.safetensors",
        backbones="results/histology/backbones.tsv",
        classes="results/histology/classes.tsv",
        confusion="results/histology/confusion.tsv",
        mistakes="results/histology/mistakes.npz",
        alignments="results/histology/alignments.tsv",
    log:
        "logs/select_backbone.log",
    benchmark:
        "logs/select_backbone.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        code=code("select_backbone"),
    script:
        "../scripts/select_backbone.py"


rule map_slides:
    input:
        model=HE_MODEL or [],
        slides=lambda wildcards: slide_files(SLIDE_JOBS[wildcards.slides]),
    output:
        folder=directory("results/histology/maps/{slides,[^/]+}"),
    log:
        "logs/map_slides/{slides}.log",
    benchmark:
        "logs/map_slides/{slides}.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 4
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20, 30 if gpus() else 600),
        gpu=gpus(),
    params:
        code=code("map_slides"),
        slides=lambda wildcards: SLIDE_JOBS[wildcards.slides],
        min_tissue=HISTOLOGY["inference"]["min_tissue"],
        precision=HISTOLOGY["precision"],
        device=config["device"],
    script:
        "../scripts/map_slides.py"


rule slide_biomarkers:
    input:
        maps=[f"results/histology/maps/{name}" for name in SLIDE_JOBS],
    output:
        slides="results/histology/slides.tsv",
        patients="results/histology/patients.tsv",
    log:
        "logs/slide_biomarkers.log",
    benchmark:
        "logs/slide_biomarkers.benchmark.tsv"
    conda:
        "../envs/histology.yaml"
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10 + len(SLIDES) // 20),
    params:
        code=code("slide_biomarkers"),
        patients={name: patient_of(row["patient"] or name) for name, row in SLIDES.items()},
        exclusion_sign=HISTOLOGY["exclusion_sign"],
    script:
        "../scripts/slide_biomarkers.py"


if LOCAL_STAINED or LOCAL_SLIDES:
    OUTPUTS["check"] += rules.check_images.output
OUTPUTS["histology"] += [f"results/histology/alignment/{sample}.jpg" for sample in STAINED]

if TRAINS:
    OUTPUTS["histology"] += rules.select_backbone.output
    panel(
        "storm_5a",
        "histology",
        "histology",
        caption="Accuracy of each backbone on held-out patches; the one marked was selected on validation.",
        inputs={"backbones": rules.select_backbone.output.backbones},
    )
    panel(
        "storm_5b",
        "histology",
        "histology",
        caption="The selected backbone's confusion matrix on held-out patches, as shares of each true class.",
        inputs={key: getattr(rules.select_backbone.output, key) for key in ("backbones", "confusion")},
    )

if MAPS_SLIDES:
    OUTPUTS["histology"] += rules.slide_biomarkers.output
    panel(
        "storm_5c",
        "histology",
        "histology",
        caption="The slide with the median barrier fraction and its predicted classes"
        + (", with held-out patches that the model confused." if TRAINS else "."),
        inputs={"slides": rules.slide_biomarkers.output.slides}
        | ({"mistakes": rules.select_backbone.output.mistakes} if TRAINS else {}),
    )
