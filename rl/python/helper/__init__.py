"""What rlrun leaves to the Hugging Face libraries. ../python_process.hpp is its other end."""


class Refusal(Exception):
    """Bad input. The text is the whole message."""
