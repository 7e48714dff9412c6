import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from stormwall.devices import choose_device
from stormwall.errors import InputError
from stormwall.motifs import kernels
from stormwall.motifs.embedding import embed
from stormwall.motifs.engines import build_model
from stormwall.motifs.patches import cut_patch

CPU = torch.device("cpu")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def test_features_are_scanpys_z_scores(cells, model_input):
    import scanpy

    expected = cells.copy()
    scanpy.pp.normalize_total(expected, target_sum=1e4)
    scanpy.pp.log1p(expected)
    expected.X = expected.X.toarray()
    scanpy.pp.scale(expected, max_value=4)
    section = model_input(clip=4)
    np.testing.assert_allclose(section.features().toarray() + section.baseline, expected.X, atol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("graph", [{}, {"directed": True, "self_loops": False}])
def test_fused_outputs_and_gradients_equal_torch_geometrics(model_input, settings, graph, device):
    section = model_input(**graph)
    # Scattered rows leave some cells with no neighbour at all.
    patch = cut_patch(section, np.r_[np.arange(300), np.arange(310, 890, 40)])
    pairs = patch.labelled_pairs(np.random.default_rng(0), bool(graph))
    model_settings = settings({"focused_start": False})[0]
    fused = build_model(len(section.baseline), model_settings, CPU, "auto")
    stock = build_model(len(section.baseline), model_settings, torch.device(device), "geometric")
    with torch.no_grad():
        for name, parameter in fused.named_parameters():
            parameter += 0.1 * torch.randn(parameter.shape, generator=torch.manual_seed(0)) * ("bias" in name)
    stock.load_state_dict(fused.state_dict())
    close = {"rtol": 1e-3, "atol": 2e-5, "check_device": False}
    torch.testing.assert_close(fused.posterior(patch), stock.posterior(patch), **close)
    losses = [model.losses(patch, pairs) for model in (fused, stock)]
    torch.testing.assert_close(vars(losses[0]), vars(losses[1]), **close)
    for model, loss in zip((fused, stock), losses, strict=True):
        model.total(loss).backward()
    gradients = [{name: value.grad for name, value in model.named_parameters()} for model in (fused, stock)]
    torch.testing.assert_close(*gradients, **close)


def test_gradients_under_dropout_match_finite_differences(model_input, settings):
    section = model_input()
    patch = cut_patch(section, np.arange(200))
    pairs = patch.labelled_pairs(np.random.default_rng(0), False)
    model = build_model(len(section.baseline), settings({"dropout": 0.4})[0], CPU, "auto")

    def loss():
        return model.total(model.losses(patch, pairs, np.random.default_rng(1)))

    loss().backward()
    for parameter in (model.hidden.att, model.hidden.lin_l.weight, model.hidden.lin_r.weight, model.mean.att):
        step = 0.01 * parameter.grad / parameter.grad.norm()
        with torch.no_grad():
            ahead = (parameter.add_(step), float(loss()))[1]
            behind = (parameter.sub_(2 * step), float(loss()))[1]
            parameter += step
        assert (ahead - behind) / 0.02 == pytest.approx(float(parameter.grad.norm()), rel=0.05)


def test_resident_features_equal_streamed_ones(model_input, settings):
    section = model_input()
    model = build_model(len(section.baseline), settings()[0], CPU, "geometric")
    streamed = model.posterior(cut_patch(section, np.arange(100, 300)))
    model.keep_resident([section], budget_bytes=2**30)
    torch.testing.assert_close(
        model.posterior(cut_patch(section, np.arange(100, 300))), streamed, rtol=0, atol=5e-3
    )


def test_chunked_inference_equals_the_whole_graph(model_input, settings):
    section, model_settings = model_input(), settings({"focused_start": False})[0]
    model = build_model(len(section.baseline), model_settings, CPU, "geometric", seed=1)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.02 * torch.randn(parameter.shape, generator=torch.manual_seed(0))
    whole = model.posterior(cut_patch(section, np.arange(section.n_cells)))[0].detach().numpy()
    weights = {name: value.numpy() for name, value in model.state_dict().items()}
    np.testing.assert_allclose(embed(section, weights, chunk_cells=70), whole, atol=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 200))
def test_sparse_products_equal_scipys(seed, width):
    rng = np.random.default_rng(seed)
    matrix = sparse.random(17, 9, 0.3, "csr", np.float32, rng)
    arrays = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
    right, left, start = (
        rng.standard_normal(shape, np.float32) for shape in ((9, width), (17, width), width)
    )
    np.testing.assert_allclose(
        kernels.sparse_product(*arrays, right, start), matrix @ right + start, atol=1e-5
    )
    np.testing.assert_allclose(kernels.transposed_product(*arrays, left, 9), matrix.T @ left, atol=1e-5)


def test_dropout_is_unbiased_and_independent():
    first, second = (kernels.dropout_factors(200_000, 0.2, seed) for seed in (1, 2))
    assert (first == 0).mean() == pytest.approx(0.2, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert np.abs(np.corrcoef([first, second, np.roll(first, 1), np.roll(first, 256)])[0, 1:]).max() < 0.01


def test_a_requested_gpu_that_is_absent_is_an_error(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with caplog.at_level("INFO"):
        assert choose_device("auto") == CPU
    assert "auto -> cpu" in caplog.text
    with pytest.raises(InputError, match="sees no GPU"):
        choose_device("cuda")
