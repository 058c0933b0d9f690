"""The poster's methods on a GPU, and their GPU code on stand-ins for one."""

import sys
from functools import partial

import numpy as np
import pytest
import torch
from test_devices import OnMeta

import graphveil as gv
from graphveil.stealth import devices
from graphveil.stealth.architectures import ARCHITECTURES, Classifier


@pytest.fixture(params=["cpu:0", pytest.param("cuda", marks=pytest.mark.gpu("cuda-torch"))])
def card(request, monkeypatch):
    """What ``auto`` chooses. ``cpu:0`` is the CPU under another name, which gets the code for a GPU."""
    for user in (gv.Victim, gv.metattack):
        choose = lambda device, needed_bytes: request.param if device == "auto" else device  # noqa: E731
        monkeypatch.setattr(sys.modules[user.__module__], "chosen_device", choose)
    return request.param


@pytest.fixture(scope="module")
def sparse_task(task):
    return gv.Task.split(task.graph.with_features(np.maximum(task.graph.features - 1.3, 0)))


def test_metattack_makes_the_same_flips(card, task, monkeypatch):
    monkeypatch.setattr(sys.modules[gv.metattack.__module__], "_GPU_ROWS", 64)
    attack = partial(gv.metattack, task.graph, task.classes, task.train, 3)
    assert attack().pairs.tolist() == attack(device="cpu").pairs.tolist()


@pytest.mark.filterwarnings("ignore:the victim does no better")
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_victim_follows_its_seed(card, sparse_task, architecture):
    victim, again = (gv.Victim(sparse_task, architecture, epochs=5) for _ in range(2))
    assert victim.device == card
    assert victim.logits() == pytest.approx(again.logits(), abs=1e-6)
    if card != "cuda":  # Which draws other dropout.
        on_cpu = gv.Victim(sparse_task, architecture, epochs=5, device="cpu")
        assert victim.logits() == pytest.approx(on_cpu.logits(), abs=1e-4)


# GAT and ChebNet select edges by their values, which the meta device does not hold.
@pytest.mark.filterwarnings("ignore:the victim does no better")
@pytest.mark.parametrize("architecture", ["gcn", "graphsage", "graphsaint", "gcn_jaccard"])
def test_training_leaves_nothing_behind_on_the_cpu(sparse_task, architecture, monkeypatch):
    monkeypatch.setattr(sys.modules[gv.Victim.__module__], "chosen_device", lambda device, needed_bytes: "meta")
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, rate, **_: torch.optim.SGD(weights, rate))
    monkeypatch.setattr(gv.Victim, "_logits", lambda *_: np.zeros((sparse_task.graph.n_nodes, 3)))
    monkeypatch.setattr(Classifier, "cpu", lambda network: network)
    with OnMeta():
        victim = gv.Victim(sparse_task, architecture, epochs=1)
    assert all(weight.grad.is_meta for weight in victim.classifier.parameters())


def test_auto_takes_a_card_that_works_and_has_room(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert devices.chosen_device("auto", 0) == "cpu"
    with pytest.raises(ValueError, match="no such GPU"):
        devices.chosen_device("cuda", 0)
    with pytest.raises(ValueError, match="must be one of"):
        devices.chosen_device("gpu", 0)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (1000, 1000))
    monkeypatch.setattr(devices, "_cuda_works", lambda: True)
    assert [devices.chosen_device("auto", needed) for needed in (100, 500)] == ["cuda", "cpu"]
    monkeypatch.setattr(devices, "_cuda_works", lambda: False)
    assert devices.chosen_device("auto", 100) == "cpu"
