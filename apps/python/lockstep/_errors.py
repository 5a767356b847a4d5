"""The exceptions that Lockstep's C++ errors become, with the same text."""

import threading


class Error(RuntimeError):
    """The base of the errors that Lockstep's engine raises."""

    __module__ = "lockstep"


class LoadError(Error):
    """A file could not be read as a graph."""

    __module__ = "lockstep"

    line: int | None = None
    """The earliest bad line, from 1, or None if the fault is with the file as a whole."""


class BrokenBarrierError(Error, threading.BrokenBarrierError):
    """A barrier timed out, was aborted or reset, or its action raised."""

    __module__ = "lockstep"
