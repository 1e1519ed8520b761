"""Numba compilation, behind a disk cache that cannot serve stale code.

Numba notices a change to a function's own file, but not to a function or constant that it imports. So each module's
machine code is kept in a folder named by the hash of its source and of every numerics module that it imports.
"""

import atexit
import hashlib
import importlib.util
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import platformdirs
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"cache": True, "error_model": "numpy", "fastmath": {"contract"}}
_IMPORT = re.compile(r"^from (widelimit\.numerics\.[\w.]+) import", re.MULTILINE)
_lock = threading.RLock()


@cache
def cache_folder() -> Path:
    """$WIDELIMIT_CACHE or the user's cache folder; a temporary one where that cannot be written."""
    folder = Path(os.environ.get("WIDELIMIT_CACHE") or platformdirs.user_cache_dir("widelimit"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="widelimit-"))
        owner = os.getpid()
        atexit.register(lambda: os.getpid() == owner and shutil.rmtree(folder, ignore_errors=True))
    return folder


@cache
def _source(module: str) -> str:
    spec = importlib.util.find_spec(module)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).read_text(encoding="utf-8")


@cache
def fingerprint(source: str) -> str:
    """A hash of `source` and of all the numerics that it imports, directly or not."""
    sources = [source]
    for text in sources:
        sources.extend(found for found in map(_source, _IMPORT.findall(text)) if found not in sources)
    return hashlib.sha256("\0".join(sources).encode()).hexdigest()[:24]


def _cached(decorator: Callable[[Function], Any], function: Function) -> Any:
    key = fingerprint(Path(function.__code__.co_filename).read_text(encoding="utf-8"))
    with _lock:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / key)
        try:
            return decorator(function)
        finally:
            numba.config.CACHE_DIR = previous


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """Compile a serial kernel that releases the GIL. Division by zero gives inf or NaN, as in NumPy."""
    decorate = partial(_cached, numba.njit(**{**_OPTIONS, "nogil": True, **options}))
    return decorate if function is None else decorate(function)


def inline(function: Function) -> Function:
    """Compile a scalar function into its callers, so that their loops can be vectorised."""
    return cast(Function, jit(forceinline=True, no_cfunc_wrapper=True)(function))


def array_loop(arrays: int) -> Callable[[Function], Any]:
    """Compile a C function of so many float64 pointers and a length, to be called through `apply`."""
    signature = numba.void(*[numba.types.CPointer(numba.float64)] * arrays, numba.intp)
    return partial(_cached, numba.cfunc(signature, **_OPTIONS))


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: a function that emits LLVM instructions."""
    return cast(Callable[..., Any], intrinsic(typer))


@primitive
def apply(_: Any, address: Any, *arrays: Any) -> Any:
    """`apply(address, *inputs, out)`, in compiled code: run a generated loop over the length of `out`.

    Calling by address lets one compiled driver serve every activation. The arrays are contiguous and 1-D. If `out`
    is also an input the result is right, but the loop is not vectorised.
    """
    if any(a.ndim != 1 or a.layout != "C" or a.dtype != numba.float64 for a in arrays):
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        given = [
            context.make_array(a)(context, builder, builder.extract_value(values[1], k)) for k, a in enumerate(arrays)
        ]
        arguments = [array.data for array in given] + [given[-1].nitems]
        pointer = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments]).as_pointer()
        builder.call(builder.inttoptr(values[0], pointer), arguments)

    return numba.void(numba.intp, numba.types.StarArgTuple.from_types(arrays)), emit
