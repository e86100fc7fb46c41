import math
import runpy

import pytest

import meanap

torch = pytest.importorskip("torch")

from meanap.learn import losses  # noqa: E402
from meanap.learn.losses import SmoothAP, SupAP  # noqa: E402


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture(params=[SmoothAP, SupAP])
def kind(request):
    return request.param


def padded(n_lists=4, length=7):
    scores = torch.rand(n_lists, length, dtype=torch.float64)
    labels = (torch.rand(n_lists, length) < 0.4).long()
    labels[:, 0] = 1
    mask = torch.arange(length) < torch.randint(2, length + 1, (n_lists, 1))
    return scores.requires_grad_(), labels, mask


def true_loss(scores, labels, mask):
    lists = zip(scores, labels, mask, strict=True)
    return 1 - sum(meanap.average_precision(y[m], s[m]) for s, y, m in lists) / len(scores)


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def test_smooth_ap_by_hand():
    first = (1 + sigmoid(-2)) / (1 + sigmoid(-2) + sigmoid(-1))
    third = (1 + sigmoid(2)) / (1 + sigmoid(2) + sigmoid(1))
    loss = SmoothAP(1.0)(torch.tensor([2.0, 1.0, 0.0]), torch.tensor([1, 0, 1]))
    assert loss.item() == pytest.approx(1 - (first + third) / 2)


@pytest.mark.parametrize(
    ("lead", "count"),
    [(-0.01, sigmoid(-1)), (0, 1), (0.02, sigmoid(2) + 0.5), (1, 1.49 + 100 - math.log(99))],
)
def test_sup_ap_counts_a_negative_by_its_lead(lead, count):
    loss = SupAP()(torch.tensor([0.0, lead], dtype=torch.float64), torch.tensor([1, 0]))
    assert loss.item() == pytest.approx(1 - 1 / (1 + count))


def test_smooth_ap_tends_to_one_less_ap():
    batch = padded(8, 12)
    errors = [abs(SmoothAP(t)(*batch).item() - true_loss(*batch)) for t in (1, 1e-2, 1e-6)]
    assert errors == sorted(errors, reverse=True) and errors[-1] < 1e-9


def test_sup_ap_is_an_upper_bound():
    for _ in range(20):
        batch = padded()
        assert SupAP()(*batch).item() >= true_loss(*batch)


@pytest.mark.parametrize("chunk", [1 << 22, 20])
def test_gradcheck(kind, chunk, monkeypatch):
    monkeypatch.setattr(losses, "CHUNK_PAIRS", chunk)
    scores, labels, mask = padded()
    assert torch.autograd.gradcheck(lambda s: kind(0.1)(s, labels, mask), scores)
    embeddings = torch.randn(6, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda e: kind(0.1)(e, [0, 1, 0, 2, 1, 0]), embeddings)


def test_padding_has_no_effect_whatever_it_holds(kind):
    scores, labels, mask = padded()
    alone = [kind()(s[m], y[m]).item() for s, y, m in zip(scores, labels, mask, strict=True)]
    spoilt = scores.detach().masked_fill(~mask, math.nan).requires_grad_()
    each = kind(reduction="none")(spoilt, labels.masked_fill(~mask, 1), mask)
    each.sum().backward()
    assert each.tolist() == pytest.approx(alone)
    assert spoilt.grad.isfinite().all() and not spoilt.grad[~mask].any()


def test_embeddings_rank_the_rest_of_their_batch_by_cosine(kind):
    embeddings, classes = torch.randn(7, 4), torch.tensor([0, 0, 0, 1, 1, 2, 0])
    cosine = torch.cosine_similarity(embeddings[:6, None], embeddings[:6], dim=2)
    expected = kind(0.1)(cosine, classes[:6, None] == classes[:6], ~torch.eye(6, dtype=torch.bool))
    found = kind(0.1)(embeddings, classes, torch.arange(7) < 6)
    assert found.item() == pytest.approx(expected.item())


def test_lists_without_positives_are_left_out_and_give_no_nan(kind):
    scores = torch.tensor([[0.1, 0.9], [0.5, 0.4]], requires_grad=True)
    assert kind()(scores, [[1, 0], [0, 0]]).item() == kind()(scores[0], [1, 0]).item()
    nothing = kind()(scores, torch.zeros(2, 2))
    nothing.backward()
    assert nothing.item() == 0 and not scores.grad.any()


def test_memory_is_not_the_cube_of_the_batch(kind, monkeypatch):
    def saved_for_backward(classes):
        sizes = {}

        def keep(tensor):
            sizes[tensor.data_ptr()] = tensor.numel()
            return tensor

        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            loss = kind()(torch.randn(128, 8, requires_grad=True), classes)
        assert loss.requires_grad
        return sum(sizes.values())

    assert saved_for_backward(torch.arange(128) // 2) < 16 * 128**2
    monkeypatch.setattr(losses, "CHUNK_PAIRS", 128**2)
    assert saved_for_backward(torch.arange(128) % 2) < 16 * 128**2


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_computes_in_float32(kind, dtype):
    embeddings, classes = torch.randn(300, 8).to(dtype).requires_grad_(), torch.arange(300) % 30
    with torch.autocast("cpu", dtype):
        loss = kind()(embeddings, classes)
    loss.backward()
    assert loss.item() == kind()(embeddings.float(), classes).item()
    assert loss.dtype == torch.float32 and embeddings.grad.isfinite().all()


@pytest.mark.parametrize("labels", [torch.ones(4), torch.ones(4, 3)])
def test_everything_stays_on_the_inputs_device(kind, labels):
    from torch.fx.experimental import _config

    inputs = torch.empty(4, 3, device="meta", requires_grad=True)
    # A tensor without data cannot say where its positives are.
    with _config.patch(meta_nonzero_assume_all_nonzero=True):
        loss = kind()(inputs, labels)
        loss.backward()
    assert loss.device.type == inputs.grad.device.type == "meta"


def test_bad_shapes_and_settings_are_named(kind):
    with pytest.raises(meanap.InputError, match=r"labels of shape \(3,\)"):
        kind()(torch.zeros(2, 3), torch.zeros(3))
    with pytest.raises(meanap.InputError, match="The mask has shape"):
        kind()(torch.zeros(2, 3), torch.zeros(2, 3), torch.ones(2))
    with pytest.raises(meanap.InputError, match="temperature cannot be"):
        kind(0)


def test_the_example_raises_held_out_map_on_digits(examples, capsys):
    runpy.run_path(str(examples / "digits.py"), run_name="__main__")
    pixels, *trained = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert len(trained) == 2 and min(trained) > pixels + 0.1
