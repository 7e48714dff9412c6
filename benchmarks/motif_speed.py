"""Training speed beside STORM's recipe on stock torch-geometric.

    OMP_NUM_THREADS=1 python benchmarks/motif_speed.py SECTION REFERENCE_FOLDER [steps] [threads] [labels]

steps    CPU time of a training step, the two sides taking turns
threads  wall time of training on one thread and on two
labels   counts to labels through Snakemake, with held-out losses. The recipe's 5,000 steps take half an hour
         or more, so its result is kept in REFERENCE_FOLDER and reused.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import reference_recipe as recipe
import torch
from safetensors.torch import load_file

from stormwall.defaults import SNAKEFILE, full_config
from stormwall.graph.spatial import spatial_graph
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section
from stormwall.motifs.engines import build_model, patch_mapper
from stormwall.motifs.holdout import held_out_blocks
from stormwall.motifs.inputs import ModelInput, prepare_input
from stormwall.motifs.saved import MotifModel
from stormwall.motifs.settings import ModelSettings, TrainingSettings
from stormwall.motifs.training import Trainer, held_out_losses, held_out_patches

CPU = torch.device("cpu")
AS_THE_RECIPE = {"model": {"dropout": 0.2}, "training": {"patch_cells": 4096, "patches_per_step": 1}}


def model_input(path):
    cells, _ = clean_section(read_section(path))
    xy = cells.obsm["spatial"]
    return prepare_input(cells.X, cells.uns["expression"], xy, spatial_graph(xy))


def trainer(path, settings):
    config, section = full_config(settings), model_input(path)
    return Trainer(
        [section], ModelSettings(**config["model"]), TrainingSettings(**config["training"]), 0, CPU
    )


def median_seconds(steps, clock, rounds=5, repeats=4):
    """Each step's time. They take turns, so that a change in the machine's load meets them all."""
    times = {name: [] for name in steps}
    for turn in range(rounds + 1):
        for name, step in steps.items():
            start = clock()
            for _ in range(repeats):
                step()
            times[name] += [(clock() - start) / repeats] * bool(turn)
    return {name: float(np.median(values)) for name, values in times.items()}


def steps(path, _):
    section, rng = recipe.ReferenceSection(path), np.random.default_rng(0)
    model = recipe.ReferenceModel(section.x.shape[1])
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)
    contenders = {
        "recipe": lambda: recipe.training_step(model, optimizer, section.random_patch(rng)),
        "fused, equal architecture and patch": trainer(path, AS_THE_RECIPE).train_step,
        "fused, defaults (half the cells a step)": trainer(path, {}).train_step,
    }
    seconds = median_seconds(contenders, time.process_time)
    for name, value in seconds.items():
        print(f"{name}: {1000 * value:.0f} CPU-ms a step, {seconds['recipe'] / value:.1f}x")


def threads(path, _):
    run = trainer(path, {})

    def train_on(count):
        with patch_mapper(run.model, count) as mapper:
            for _ in range(40):
                run.train_step(mapper)

    def two_separate_runs():
        """What the machine's second core is worth when nothing is shared."""
        other = multiprocessing.get_context("fork").Process(target=train_on, args=(1,))
        other.start()
        train_on(1)
        other.join()

    contenders = {1: lambda: train_on(1), 2: lambda: train_on(2), "apart": two_separate_runs}
    seconds = median_seconds(contenders, time.perf_counter, rounds=15, repeats=1)
    print(f"two threads: {seconds[1] / seconds[2]:.2f}x, {25 * seconds[2]:.1f} ms a step")
    print(f"two separate processes: {2 * seconds[1] / seconds['apart']:.2f}x")


def labels(path, reference):
    if not (reference / "cost.json").exists():
        subprocess.run([sys.executable, recipe.__file__, reference, path], check=True)
    theirs = json.loads((reference / "cost.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "samples.tsv").write_text(f"sample\tpath\nsection\t{path}\n")
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "results/cells/section.parquet",
            "-s",
            SNAKEFILE,
            "-c",
            "1",
        ]
        run = subprocess.Popen(
            [*command, "--config", "samples=samples.tsv"], cwd=work, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(run.pid, 0)
        assert status == 0
        peak_mb = max(
            float(file.read_text().split("\n")[1].split("\t")[2]) for file in work.rglob("*.benchmark.tsv")
        )
        ours = MotifModel.load(work / "results/motifs/tumor/model.safetensors")
        section = ModelInput.open(work / "results/motifs/inputs/section.safetensors")
        blocks = held_out_blocks([section.n_cells], recipe.HELD_OUT, recipe.SEED)
        patches = held_out_patches([section], blocks, False, recipe.SEED)
    seconds = usage.ru_utime + usage.ru_stime
    print(f"recipe: {theirs['total_s']:.0f} CPU-s, {theirs['peak_gb']:.2f} GB, {theirs['steps']} steps")
    print(f"stormwall: {seconds:.1f} CPU-s, {theirs['total_s'] / seconds:.1f}x, peak {peak_mb / 1024:.2f} GB")
    model = build_model(len(ours.genes), ours.settings, CPU, "geometric")
    own_weights = {name: torch.tensor(value) for name, value in ours.weights.items()}
    for name, weights in {
        "recipe": load_file(reference / "weights.safetensors"),
        "stormwall": own_weights,
    }.items():
        model.load_state_dict(weights)
        losses = held_out_losses(model, patches)
        print(f"{name} held out: reconstruction {losses['reconstruction']:.4f}, edges {losses['edges']:.4f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    torch.set_num_threads(1)
    for part in (steps, threads, labels):
        if part.__name__ in sys.argv[3:] or len(sys.argv) == 3:
            part(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
