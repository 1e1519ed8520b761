"""Search the evaluators' whole range with fresh seeds, for a given time, and print each violation as a replay.

The searches take turns, so that each gets about the same time. A refusal is counted, and is no fault. A crash is.
A case that outlasts its time is printed with the place where it was stopped, since it may be a loop that never ends.
"""

import argparse
import fnmatch
import secrets
import signal
import sys
import time
import traceback
from collections import Counter

from widelimit.checks.engine.probes import call, witness
from widelimit.checks.selfchecks.ranges import Draw
from widelimit.checks.selfchecks.whole_range import SEARCHES
from widelimit.errors import ConvergenceError, LimitError

OUTCOMES = ("held", "refused", "unsettled", "too slow", "violated")


class TooSlow(BaseException):
    """A case outlasted its time."""


def outcome(search, seed, effort, verbose=False):
    case = search.case(Draw(seed, effort))
    try:
        found = call(search.probe, case)
    except (ConvergenceError, LimitError) as refusal:
        if verbose:
            print(f"{seed}: {refusal}\n    {witness(search.probe, case)['arguments']}", flush=True)
        return "refused"
    except TooSlow as stop:
        place = traceback.extract_tb(stop.__traceback__)[-2]  # the last is the alarm's handler
        arguments = witness(search.probe, case)["arguments"]
        print(f"{seed}: too slow, in {place.name} at {place.filename}:{place.lineno}\n    {arguments}", flush=True)
        raise
    except Exception:
        found = traceback.format_exc()
    if isinstance(found, str) or found.holds is False:
        print(f"Seed {seed}: {found}\n{witness(search.probe, case)['snippet']}\n", flush=True)
        return "violated"
    return "held" if found.holds else "unsettled"


def give_up(*_):
    raise TooSlow


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="the searches to run, or patterns such as '*(others)'; by default, all"
    )
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9))
    parser.add_argument("--effort", type=int, choices=range(3), default=2)
    parser.add_argument("--patience", type=int, default=30, help="the seconds that one case may take")
    parser.add_argument("--refusals", action="store_true", help="print the refusals too")
    options = parser.parse_args(arguments)
    if unknown := [pattern for pattern in options.names if not fnmatch.filter(SEARCHES, pattern)]:
        parser.error(f"no search is called {unknown.pop()!r}; choose from {', '.join(SEARCHES)}")
    print(f"Seed {options.seed}", flush=True)
    signal.signal(signal.SIGALRM, give_up)
    seconds = {name: 0.0 for pattern in options.names or ["*"] for name in fnmatch.filter(SEARCHES, pattern)}
    counts = {name: Counter() for name in seconds}
    while sum(seconds.values()) < 60 * options.minutes:
        name, start = min(seconds, key=seconds.get), time.monotonic()
        seed = [options.seed, list(SEARCHES).index(name), counts[name].total()]
        try:
            signal.alarm(options.patience)
            counts[name][outcome(SEARCHES[name], seed, options.effort, options.refusals)] += 1
            signal.alarm(0)
        except TooSlow:
            counts[name]["too slow"] += 1
        seconds[name] += time.monotonic() - start
    counts["all"] = sum(counts.values(), Counter())
    print(f"{'':24}" + "".join(f"{heading:>11}" for heading in OUTCOMES))
    for name, counted in counts.items():
        print(f"{name:24}" + "".join(f"{counted[heading]:11,}" for heading in OUTCOMES))
    return int(counts["all"]["violated"] > 0)


if __name__ == "__main__":
    sys.exit(main())
