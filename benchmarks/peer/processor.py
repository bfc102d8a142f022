"""Names the hardware that a figure comes from."""

import platform
from functools import cache
from pathlib import Path

import torch

FEATURES = {"avx2": "AVX2", "avx512f": "AVX-512", "avx512_bf16": "bf16", "amx_bf16": "AMX"}


@cache
def processor_name(device: str = "cpu") -> str:
    """With its instruction sets, since a virtual machine may give a name that says little."""
    if device == "cuda":
        return torch.cuda.get_device_name()
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    parts = (line.partition(":") for line in first.splitlines())
    facts = {key.strip(): value.strip() for key, _, value in parts}
    name = facts.get("model name", platform.machine()).replace("(R)", "").replace("(TM)", "")
    features = [word for flag, word in FEATURES.items() if flag in facts.get("flags", "").split()]
    return f"{name} ({', '.join(features)})" if features else name
