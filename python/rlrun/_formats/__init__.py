"""What rlrun leaves to Hugging Face's libraries. rl/python/python_process.hpp is its other end."""


class Refusal(Exception):
    """Bad input. The text is the whole message."""
