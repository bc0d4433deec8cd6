import torch
from vllm.platforms.cpu import CpuPlatform
from vllm.platforms.interface import CpuArchEnum

from . import faults, kernels


class Platform(CpuPlatform):
    @classmethod
    def get_cpu_architecture(cls):
        return CpuArchEnum.OTHER  # On x86 it insists on Triton for CPUs.

    @classmethod
    def import_kernels(cls):
        others = ("init_cpu_memory_env", "prepack_moe_weight", "cpu_fused_moe")
        for name, function in vars(kernels).items():
            if name.endswith("_cpu") or name in others:
                setattr(torch.ops._C, name, function)

    @classmethod
    def get_attn_backend_cls(cls, *arguments, **named):
        # These modules cannot be imported before the platform is chosen.
        from vllm import _cpu_ops
        from vllm.distributed.weight_transfer import nccl_engine
        from vllm.model_executor.layers import utils
        from vllm.model_executor.model_loader.default_loader import DefaultModelLoader

        if nccl_engine.worker_init_process_group is not faults.FileCommunicator:
            nccl_engine.worker_init_process_group = faults.FileCommunicator
            DefaultModelLoader.get_all_weights = faults.with_faults(
                DefaultModelLoader.get_all_weights
            )
        utils.check_cpu_sgl_kernel = lambda *_: False
        _cpu_ops.cpu_attn_get_scheduler_metadata = lambda **_: None
        _cpu_ops.cpu_attn_reshape_and_cache = kernels.cpu_attn_reshape_and_cache
        _cpu_ops.cpu_attention_with_kv_cache = kernels.cpu_attention_with_kv_cache
        return super().get_attn_backend_cls(*arguments, **named)
