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
        atexit.register(lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == owner else None)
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
    return jit(forceinline=True, no_cfunc_wrapper=True)(function)


def addressable(signature: str) -> Callable[[Function], Any]:
    """Compile a C function now, for `apply`. In the signature, f is a float, i an integer, and F and I their arrays."""
    scalars = {"f": numba.float64, "i": numba.intp}
    types = [scalars.get(code) or numba.types.CPointer(scalars[code.lower()]) for code in signature]
    return partial(_cached, numba.cfunc(numba.void(*types, numba.intp), **_OPTIONS))


def primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: a function that emits LLVM instructions."""
    return cast(Callable[..., Any], intrinsic(typer))


@primitive
def apply(_: Any, address: Any, *given: Any) -> Any:
    """`apply(address, *inputs, out)`, in compiled code: call an `addressable` function, adding the size of `out`.

    Calling by address lets one compiled driver serve every activation. Arrays must be contiguous. If `out` is also an
    input the result is right, but a loop is not vectorised.
    """
    if any(getattr(kind, "layout", "C") != "C" for kind in given):
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        arguments = [builder.extract_value(values[1], k) for k in range(len(given))]
        for k, kind in enumerate(given):
            if isinstance(kind, numba.types.Array):
                array = context.make_array(kind)(context, builder, arguments[k])
                arguments[k] = array.data
        arguments.append(array.nitems)
        pointer = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments]).as_pointer()
        builder.call(builder.inttoptr(values[0], pointer), arguments)

    return numba.void(numba.intp, numba.types.StarArgTuple.from_types(given)), emit
