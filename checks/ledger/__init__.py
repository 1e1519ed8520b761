"""Every claim. A module's name starts with the letter of its section, and its claims are found by looking."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from typing import Any

from widelimit.checks.claims import Claim
from widelimit.checks.comparisons import Comparison
from widelimit.checks.probes import PROBES, call, find_probe
from widelimit.errors import InputError

SECTIONS = {
    "A": "Tools",
    "B": "Euler's method",
    "C": "The kernel at infinite width",
    "D": "Positive definiteness at finite depth",
    "E": "Exchanging width and depth",
    "F": "Neural ODEs are Gaussian processes",
    "G": "The kernel at infinite depth",
    "H": "Equal variances",
    "I": "Positive definiteness at infinite depth",
    "J": "Experiments",
    "K": "Computing the kernel",
    "X": "Beyond the paper",
}


def _section(letter: str) -> list[Claim]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0].upper() == letter]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return [
        item
        for module in modules
        for item in vars(module).values()
        if isinstance(item, Claim) and item.check.__module__ == module.__name__
    ]


def select(ids: str | Iterable[str] | None = None) -> list[Claim]:
    """The claims with these ids or in these sections, in the paper's order. With none, the whole ledger."""
    if not (ids is None or isinstance(ids, Iterable)):
        raise InputError(f"ids is {ids!r}; pass claim ids or section letters, such as ['B.euler-bound', 'G'].")
    given = [str(name) for name in ([ids] if isinstance(ids, str) else ids or ())] or list(SECTIONS)
    wanted = {name.strip().casefold(): name for name in given}
    letters = [letter for letter in SECTIONS if any(name.startswith(letter.casefold()) for name in wanted)]
    claims = [claim for letter in letters for claim in _section(letter)]
    known = {name.casefold() for name in (*SECTIONS, *(claim.id for claim in claims))}
    for key, name in wanted.items():
        if key not in known:
            close = difflib.get_close_matches(name, [claim.id for claim in select()], n=1)
            remedy = f"did you mean {close[0]}?" if close else "`widelimit claims` lists them."
            raise InputError(f"No claim or section is called {name!r}; {remedy}")
    return [claim for claim in claims if wanted.keys() & {claim.id.casefold(), claim.id[0].casefold()}]


def replay(probe: str, /, **arguments: Any) -> Comparison:
    """Recompute a witness: `replay(witness["probe"], **witness["arguments"])`."""
    if probe not in PROBES:  # its name starts with its module's, which is usually in the ledger
        _section(probe[:1].upper())
    if probe not in PROBES:
        select()
    return call(find_probe(probe), arguments)
