import shutil
import weakref

import pytest
import torch

from bal_desktop import doctor
from bal_desktop.errors import WeightsMissingError
from bal_desktop.learners import device, weights
from bal_desktop.learners.device import Device


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    device.find_gpu.cache_clear()
    yield
    device.find_gpu.cache_clear()


@pytest.fixture
def bfloat16_cpu(no_gpu, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.delenv("BAL_DESKTOP_FLOAT32", raising=False)


def type_of_a_product(cpu):
    with cpu.mixed_precision():
        return (torch.ones(2, 2) @ torch.ones(2, 2)).dtype


def test_a_variable_forces_float32_on_every_device(bfloat16_cpu, monkeypatch):
    cpu = Device()
    gpu = Device(torch.device("cuda"))
    assert cpu.precision == torch.bfloat16
    assert type_of_a_product(cpu) == torch.bfloat16
    assert gpu.precision == torch.float16
    monkeypatch.setenv("BAL_DESKTOP_FLOAT32", "1")
    assert cpu.precision == torch.float32
    assert type_of_a_product(cpu) == torch.float32
    assert gpu.precision == torch.float32


def test_doctor_reports_the_precision_and_the_variable_that_forces_it(bfloat16_cpu, monkeypatch):
    def missing(progress):
        raise WeightsMissingError("The check-up ends here, before its slow round.")

    monkeypatch.setattr(weights, "find_weights", missing)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert dict(doctor.check_up().lines)["Device"] == "CPU, bfloat16"
    monkeypatch.setenv("BAL_DESKTOP_FLOAT32", "1")
    assert dict(doctor.check_up().lines)["Device"] == "CPU, float32, as BAL_DESKTOP_FLOAT32 is set"


def test_out_of_memory_at_any_size_means_the_cpu_with_the_memory_released():
    gpu = Device(torch.device("meta"))
    tensors = []

    def job():
        assert all(earlier() is None for earlier in tensors)
        tensor = torch.ones(1)
        tensors.append(weakref.ref(tensor))
        if gpu.is_gpu:
            raise RuntimeError("MPS backend out of memory")
        return gpu.batch(32)

    assert gpu.attempt(job) == 32
    assert len(tensors) == 7
    assert gpu.name == "CPU"
    assert gpu.reason == "the GPU ran out of memory"


@pytest.mark.parametrize(("build", "cause"), [(None, "install the CUDA build"), ("13.0", "update its driver")])
def test_an_unusable_card_is_explained(build, cause, no_gpu, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.version, "cuda", build)
    assert cause in Device.named("auto").reason
