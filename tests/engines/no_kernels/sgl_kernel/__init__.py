"""Lets SGLang's published package start on a CPU, for which its kernels are not published.

Any name can be imported from here, and fails if it is called. With --attention-backend torch_native
SGLang then computes with PyTorch alone. docs/engines.md has the command.
"""

import importlib.machinery
import sys


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)

    def absent(*_, **__):
        raise RuntimeError(f"there is no kernel {name}")

    return absent


class Submodules:
    def find_spec(self, name, *_):
        # SGLang has a fallback of its own for that one.
        if name.startswith("sgl_kernel.") and "scalar_type" not in name:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def create_module(self, _):
        pass

    def exec_module(self, module):
        module.__getattr__ = __getattr__


sys.meta_path.append(Submodules())
