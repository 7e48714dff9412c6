"""STORM's recipe on stock torch-geometric: the baseline for every training benchmark.

It shares stormwall's reader, corrected graph and held-out blocks, and none of its model code.

    python benchmarks/reference_recipe.py OUT_FOLDER SECTION [SECTION ...] [--steps 5000]
"""

import argparse
import json
import resource
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from scipy.spatial import KDTree
from sklearn.cluster import MiniBatchKMeans
from torch import nn
from torch.nn import functional
from torch_geometric.nn import GATv2Conv
from torch_geometric.utils import k_hop_subgraph, subgraph

from stormwall.graph.spatial import spatial_graph
from stormwall.io.expression import log_normalized
from stormwall.io.qc import clean_section
from stormwall.io.sections import read_section
from stormwall.motifs.holdout import held_out_blocks

PATCH_CELLS, CHUNK_CELLS, HELD_OUT, SEED = 4096, 20_000, 0.06, 42


class ReferenceModel(nn.Module):
    def __init__(self, genes):
        super().__init__()
        shared = {"dropout": 0.2, "edge_dim": 1, "add_self_loops": False}
        self.hidden = GATv2Conv(genes, 64, heads=4, **shared)
        self.mean = GATv2Conv(256, 20, **shared)
        self.log_sigma = GATv2Conv(256, 20, **shared)
        self.decoder = nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(64, genes))

    def forward(self, x, edges, weights):
        hidden = functional.dropout(functional.elu(self.hidden(x, edges, weights)), 0.2, self.training)
        return self.mean(hidden, edges, weights), self.log_sigma(hidden, edges, weights).clamp(-6, 2)


class ReferenceSection:
    def __init__(self, path):
        cells, _ = clean_section(read_section(path))
        self.xy = cells.obsm["spatial"]
        x = torch.from_numpy(log_normalized(cells.X, cells.uns["expression"]).toarray())
        spread = x.std(dim=0)
        self.x = ((x - x.mean(dim=0)) / spread.masked_fill(spread == 0, 1)).clamp(-10, 10)
        graph = spatial_graph(self.xy)
        loops = np.arange(graph.n_cells)
        self.edges = torch.from_numpy(np.stack([np.r_[graph.indices, loops], np.r_[graph.rows, loops]]))
        self.weights = torch.from_numpy(np.r_[1 / (graph.lengths + 1), np.ones(len(loops))]).float()[:, None]
        self.hold_out([])

    def hold_out(self, blocks):
        self.trainable = np.setdiff1d(np.arange(len(self.xy)), [row for block in blocks for row in block])
        self.tree = KDTree(self.xy[self.trainable])

    def patch(self, rows):
        rows = torch.as_tensor(rows)
        return self.x[rows], *subgraph(
            rows, self.edges, self.weights, relabel_nodes=True, num_nodes=len(self.x)
        )

    def random_patch(self, rng):
        centre = self.xy[rng.choice(self.trainable)]
        return self.patch(self.trainable[self.tree.query(centre, min(PATCH_CELLS, len(self.trainable)))[1]])


def pair_loss(z, positives, negatives):
    pairs = torch.cat([positives, negatives], dim=1)
    truth = (torch.arange(pairs.shape[1], device=z.device) < positives.shape[1]).float()
    return functional.binary_cross_entropy_with_logits((z[pairs[0]] * z[pairs[1]]).sum(dim=1), truth)


def training_step(model, optimizer, patch):
    x, edges, weights = patch
    mean, log_sigma = model(x, edges, weights)
    z = mean + torch.randn_like(mean) * log_sigma.exp()
    positives = edges[:, edges[0] != edges[1]]
    kl = (0.5 * (mean**2 + (2 * log_sigma).exp() - 1) - log_sigma).sum(dim=1).mean()
    edge_loss = pair_loss(z, positives, torch.randint(len(x), positives.shape, device=x.device))
    optimizer.zero_grad()
    (10 * functional.mse_loss(model.decoder(z), x) + edge_loss + 0.005 * kl).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


@torch.no_grad()
def embed(model, section):
    chunks = []
    for rows in torch.arange(len(section.x)).split(CHUNK_CELLS):
        halo, edges, inner, kept = k_hop_subgraph(rows, 2, section.edges, relabel_nodes=True)
        chunks.append(model.eval()(section.x[halo], edges, section.weights[kept])[0][inner])
    return torch.cat(chunks).numpy()


def run(folder, paths, steps):
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)
    folder.mkdir(parents=True, exist_ok=True)
    sections = [ReferenceSection(path) for path in paths]
    blocks = held_out_blocks([len(section.x) for section in sections], HELD_OUT, SEED)
    for section, own_blocks in zip(sections, blocks, strict=True):
        section.hold_out(own_blocks)
    prepared = time.process_time()

    model = ReferenceModel(sections[0].x.shape[1])
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)
    for step in range(1, steps + 1):
        training_step(model, optimizer, sections[rng.integers(len(sections))].random_patch(rng))
        if step % 250 == 0 or step == steps:
            save_file(model.state_dict(), folder / "weights.safetensors")
            print(f"step {step}: {time.process_time() - prepared:.0f} CPU-s", flush=True)
    trained = time.process_time()

    embeddings = [embed(model, section) for section in sections]
    labels = MiniBatchKMeans(10, batch_size=4096, random_state=SEED).fit_predict(np.vstack(embeddings))
    cost = {
        "steps": steps,
        "prepare_s": prepared,
        "train_s": trained - prepared,
        "total_s": time.process_time(),
    }
    cost["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    np.savez(folder / "embeddings.npz", *embeddings, labels=labels)
    (folder / "cost.json").write_text(json.dumps(cost))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="+")
    parser.add_argument("--steps", type=int, default=5000)
    arguments = parser.parse_args()
    run(arguments.folder, arguments.sections, arguments.steps)
