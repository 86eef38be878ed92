"""Every censor that takes a device trains on a GPU: a pretend one, and a real one if there is."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from fairviz.censors.registry import METHODS
from fairviz.nn import training
from fairviz.store.model_file import censor_class, dump_censor, load_censor
from tests.censors.test_conventions import GROUPS, X, Y, codes_of, quick
from tests.samples import bars
from tests.stand_in_gpu import WrongDeviceError, stand_in_gpu

pytestmark = [pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning"), pytest.mark.plumbing]

ON_A_DEVICE = [key for key in METHODS if "device" in censor_class(key)().get_params()]
VARIANTS = [
    *((key, {}) for key in ON_A_DEVICE),
    ("alfr-ds", {"n_stages": 2, "distill": True, "threshold": 0.5}),
    ("alfr-ds", {"adversary": "logistic", "stabilize": False, "balanced": False}),
    ("noise-module", {"weight": None}),
]


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.cuda)])
def gpu(request):
    with stand_in_gpu() if request.param == "stand-in" else nullcontext() as mode:
        yield
    assert mode is None or mode.n_operations > 0


@pytest.mark.parametrize(("key", "settings"), VARIANTS)
def test_a_censor_trained_on_a_gpu_opens_without_one(gpu, key, settings, tmp_path):
    assert settings.keys() <= quick(key).get_params().keys()
    censor = quick(key, device="cuda", **settings).fit(X, Y, sensitive_features=GROUPS)
    codes = codes_of(censor)
    if hasattr(censor, "inverse_transform"):
        assert censor.inverse_transform(codes).shape == X.shape
    (tmp_path / "model").write_bytes(dump_censor(censor))
    assert np.isfinite(codes_of(load_censor(tmp_path / "model")[0])).all()


@pytest.mark.parametrize("key", ["latent-flow", "noisy-bottleneck", "alfr-ds"])
def test_wide_images_with_a_small_group_train_on_a_gpu(gpu, key):
    pixels, is_upright = bars(300, share=0.2)
    pixels = pixels.reshape(-1, 8, 8).repeat(2, 1).repeat(2, 2).reshape(300, 256)
    censor = quick(key, device="cuda", image_shape=(16, 16, 1))
    codes = censor.fit(pixels, sensitive_features=is_upright).transform(pixels)
    assert censor.inverse_transform(codes).shape == pixels.shape


def forgets_the_device(values, generator):
    return torch.randn(values.shape)


def forgets_to_fetch(values, generator):
    return torch.tensor(values.detach().numpy(), device=values.device)


def forgets_its_generators_device(values, generator):
    return torch.randn(values.shape, generator=generator).to(values.device)


@pytest.mark.parametrize(
    "fault", [forgets_the_device, forgets_to_fetch, forgets_its_generators_device]
)
def test_the_stand_in_notices_a_fault_that_the_cpu_lets_pass(fault, monkeypatch):
    monkeypatch.setattr(training, "normal_like", fault)
    quick("vfae", device="cpu").fit(X, Y, sensitive_features=GROUPS)
    with stand_in_gpu(), pytest.raises(WrongDeviceError):
        quick("vfae", device="cuda").fit(X, Y, sensitive_features=GROUPS)
