import tracemalloc

import numpy as np
import pytest
import torch

from stormwall.graph.spatial import spatial_graph
from stormwall.io.qc import clean_section
from stormwall.motifs.holdout import held_out_blocks
from stormwall.motifs.inputs import StoredInputs, prepare_input
from stormwall.motifs.patches import PatchSampler
from stormwall.motifs.training import Trainer, train
from stormwall.simulate.tissue import simulate_section

CPU = torch.device("cpu")
SHORT = {"patch_cells": 128, "max_steps": 15, "check_every": 5, "patience": None}


def test_patches_are_compact_and_avoid_held_out_blocks():
    cells = clean_section(simulate_section(12_000))[0]
    xy = cells.obsm["spatial"]
    blocks = held_out_blocks([cells.n_obs], 0.2, seed=0)
    sampler = PatchSampler([prepare_input(cells.X, "counts", xy, spatial_graph(xy))], blocks)
    patches = [sampler.draw(500, np.random.default_rng(seed)) for seed in range(150)]
    seen, held_out = np.unique([patch.rows for patch in patches]), np.concatenate(blocks[0])
    assert not np.isin(seen, held_out).any()
    assert len(seen) > 0.95 * (cells.n_obs - len(held_out))
    # 500 cells at this density fill a disc 265 µm across.
    assert np.median([np.ptp(xy[patch.rows], axis=0).max() for patch in patches]) < 330


@pytest.mark.parametrize("engine", ["auto", "geometric"])
def test_a_resumed_run_equals_an_unbroken_one(model_input, settings, tmp_path, monkeypatch, engine):
    model_input().save(tmp_path / "section")
    arguments = (StoredInputs([tmp_path / "section"]), *settings(training=SHORT | {"engine": engine}), 7, CPU)
    unbroken = train(*arguments)
    steps, real_step = [], Trainer.train_step

    def step_until_killed(trainer, mapper):
        steps.append(trainer.step)
        if len(steps) == 13:
            raise KeyboardInterrupt
        return real_step(trainer, mapper)

    monkeypatch.setattr(Trainer, "train_step", step_until_killed)
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, checkpoint=tmp_path / "checkpoint")
    np.testing.assert_equal(train(*arguments, checkpoint=tmp_path / "checkpoint"), unbroken)
    assert steps[13:] == list(range(10, 15))
    assert not (tmp_path / "checkpoint").exists()


def test_a_checkpoint_of_another_run_is_ignored(model_input, settings, tmp_path):
    arguments = ([model_input()], *settings(training=SHORT), 7, CPU)
    other = Trainer(*arguments[:3], 8, CPU)
    other.check(float(other.train_step()))
    other.save(tmp_path / "checkpoint", "another run")
    np.testing.assert_equal(train(*arguments, checkpoint=tmp_path / "checkpoint"), train(*arguments))


def test_the_seed_decides_the_result_and_threads_do_not(model_input, settings):
    def weights(seed, threads):
        return train([model_input()], *settings(training=SHORT), seed, CPU, threads)[0]["mean.att"]

    np.testing.assert_array_equal(weights(1, 1), weights(1, 2))
    assert not np.allclose(weights(1, 1), weights(2, 1))


def test_training_stops_when_the_held_out_loss_levels_off(model_input, settings):
    training = SHORT | {"max_steps": 2000, "check_every": 20, "patience": 2, "min_gain": 0.3}
    losses = [row["held_out"] for row in train([model_input()], *settings(training=training), 0, CPU)[1]]
    assert 3 < len(losses) < 20
    assert min(losses[:-2]) - min(losses) < 0.3 < losses[0] - min(losses)


def test_memory_does_not_grow_with_the_number_of_sections(model_input, settings, tmp_path):
    model_input().save(tmp_path / "section")

    def peak(sections):
        tracemalloc.start()
        train(
            StoredInputs([tmp_path / "section"] * sections),
            *settings(training=SHORT | {"held_out": 0}),
            0,
            CPU,
        )
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(100) - peak(2) < 2 * (tmp_path / "section").stat().st_size
