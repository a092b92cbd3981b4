"""Independent pieces of array work, side by side."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
_controller = functools.cache(ThreadpoolController)  # Finding the libraries' pools is slow.


def map_in_threads(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """`map`, with a core for each call. The libraries' own threads would only fight over them."""
    pools = _controller()
    # OpenMP's limit holds for one thread, and BLAS's for the process.
    limit_openmp = functools.partial(pools.limit, limits=1, user_api="openmp")
    with (
        pools.limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(os.cpu_count(), initializer=limit_openmp) as threads,
    ):
        return list(threads.map(work, *arguments))
