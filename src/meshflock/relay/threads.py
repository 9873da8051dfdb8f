"""Keeps linear algebra on one thread: the matrices are small, and idle BLAS threads spin and starve other work."""

from contextlib import AbstractContextManager
from typing import cast

import scipy.linalg  # noqa: F401 - loads SciPy's own BLAS, so that the controller finds it
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    return cast(AbstractContextManager[object], _CONTROLLER.limit(limits=1, user_api="blas"))
