"""Strategies and data that misbehave, or tell on the runner. Workers import them from here."""

import os
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

from albl import Advice


class Steady:
    def advise(self, pool):
        return Advice(np.flatnonzero(pool.available)[:5])


class Raises(Steady):
    def advise(self, pool):
        raise RuntimeError("<b>no advice</b>")


class RaisesOnce(Steady):
    """Raise in the first run that gets this far while the file `armed` exists."""

    def __init__(self, armed="armed"):
        self.armed = str(armed)

    def advise(self, pool):
        if len(pool.labeled) == 4:
            try:
                os.remove(self.armed)
            except FileNotFoundError:
                pass
            else:
                self.strike()
        return super().advise(pool)

    def strike(self):
        raise RuntimeError("struck")


class DiesOnce(RaisesOnce):
    def strike(self):
        psutil.Process().kill()


class HangsOnce(RaisesOnce):
    def strike(self):
        time.sleep(600)


class Dies(Steady):
    def advise(self, pool):
        psutil.Process().kill()


class Locked(Steady):
    def __init__(self):
        self.lock = threading.Lock()


class Unloadable(Steady):
    """Stands for a strategy whose module the workers lack."""

    def __reduce__(self):
        return __import__, ("a_module_of_the_client",)


class Witness(Steady):
    """Write down, at each question, the process, its threads and the file that X is a map of."""

    def __init__(self, log):
        self.log = str(log)

    def advise(self, pool):
        threads = max(library["num_threads"] for library in threadpool_info())
        X = pool.X
        while not isinstance(X, np.memmap) and getattr(X, "base", None) is not None:
            X = X.base
        with open(self.log, "a") as file:
            print(os.getpid(), threads, Path(getattr(X, "filename", None) or "-").name, file=file)
        return super().advise(pool)


class Traced(np.ndarray):
    """An array that writes down each process in which it is unpickled."""

    def __reduce_ex__(self, protocol):
        return traced, (np.asarray(self), self.log)


def traced(array, log):
    with open(log, "a") as file:
        print(os.getpid(), file=file)
    array = array.view(Traced)
    array.log = log
    return array
