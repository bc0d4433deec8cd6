"""A vLLM platform plug-in: its CPU platform, with PyTorch in place of compiled kernels.

The official wheel has kernels only for GPUs. tests/engines/vllm_on_cpu starts it with this.
"""

import os


def register():
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)  # If it is empty, vLLM believes that Triton works.
    return "vllm_no_kernels.platform.Platform"
