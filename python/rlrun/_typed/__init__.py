"""The encoding of values between Python and C++, which the C++ type's schema decides.

<rlrun/codec.hpp> defines the bytes. This package is imported only when C++ takes part.
"""

from .codec import Typed
from .signature import TypedSignature

__all__ = ["Typed", "TypedSignature"]
