"""Runs the user's rewards and environments. docs/environments.md is the manual.

The modules import each other relatively, since they also run in the helper process of
rl/python/python_process.hpp, under another package name.
"""
