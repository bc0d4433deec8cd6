"""What rlrun leaves to Hugging Face's own libraries. rl/model/helper.hpp is its other end."""


class Refusal(Exception):
    """Bad input. The text is the whole message."""
