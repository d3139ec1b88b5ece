"""Keeps matrix products on the calling thread.

Ours are small. On a busy machine, BLAS threads wait on one another for far longer than the arithmetic takes.
"""

from contextlib import AbstractContextManager

import numpy  # noqa: F401 - the controller finds only libraries that are loaded
from threadpoolctl import ThreadpoolController

_controller = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller.limit(limits=1, user_api="blas")
    return limit
