"""The `rlrun` command of the wheel. It becomes the native one, which is inside the package."""

import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # This environment has torch and Hugging Face's packages, if the extra `train` is installed.
    os.environ["RLRUN_PYTHON"] = os.environ.get("RLRUN_PYTHON") or sys.executable
    # Python ignores these, and the command would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    command = os.path.join(os.path.dirname(__file__), "prefix/bin/rlrun")
    os.execv(command, [command, *sys.argv[1:]])
