"""The Python actors behind the RL layer's roles, on PyTorch, transformers and peft.

rl/hosted declares their C++ interfaces. docs/large-models.md is their manual.
"""
