"""Agrees on a group's name through PyTorch's store, and proves that the ranks share a /dev/shm.

Rank 0 locks one byte of that folder, at a random offset. Only a process that sees the same folder
in the same kernel can find the lock, so equal host names, boot ids or file names prove nothing and
are not trusted. Nothing is written, and the lock ends with its process.

A store outlives a group: torchrun's keeps its keys across `destroy_process_group` and restarts. So
each message quotes a random number from the one that it answers, and all others are ignored.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import secrets
import socket
import struct
import time
from collections.abc import Iterator
from typing import Any

from lockstep._errors import Error

_FOLDER = "/dev/shm"
_FLOCK = struct.Struct("@hhqqi4x")  # type, whence, start, length and pid
_FAREWELL = 5.0  # seconds that rank 0, which may own the store, stays for the others to be told


class _Board:
    """The store's keys, as JSON."""

    def __init__(self, store: Any) -> None:
        self._store = store

    def post(self, key: str, **fields: object) -> None:
        self._store.set(f"lockstep/{key}", json.dumps(fields))

    def read(self, key: str) -> dict[str, Any]:
        key = f"lockstep/{key}"
        return json.loads(self._store.get(key)) if self._store.check([key]) else {}


def _polls(seconds: float) -> Iterator[None]:
    """The store's own waits cannot be interrupted, and cannot wait for a key to change."""
    deadline = time.monotonic() + seconds
    pause = 0.0005
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(1.5 * pause, 0.05)
        yield


@contextlib.contextmanager
def _folder() -> Iterator[int]:
    try:
        descriptor = os.open(_FOLDER, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise Error(f"the lockstep back end needs {_FOLDER}: {error.strerror}") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _lock(folder: int, command: int, kind: int, offset: int) -> int:
    answer = fcntl.fcntl(folder, command, _FLOCK.pack(kind, os.SEEK_SET, offset, 1, 0))
    return int(_FLOCK.unpack(answer)[0])


def _is_locked(folder: int, offset: int) -> bool:
    return _lock(folder, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, offset) != fcntl.F_UNLCK


def _objection(answers: dict[int, dict[str, Any]]) -> str | None:
    host = socket.gethostname()
    for rank, answer in sorted(answers.items()):
        if not answer["finds_lock"]:
            return (
                f"the lockstep back end joins the processes of one machine, but rank {rank} (on "
                f"{answer['host']}) does not share {_FOLDER} with rank 0 (on {host}). Between "
                'machines, use "gloo", with a "lockstep" subgroup for each machine if you like. '
                f"Containers on one machine must share {_FOLDER}, as with Docker's --ipc=host"
            )
        if answer["user"] != os.geteuid():
            return (
                f"the lockstep back end joins the processes of one user, but rank {rank} runs as "
                f"user {answer['user']} and rank 0 as user {os.geteuid()}"
            )
    return None


def _lead(board: _Board, folder: int, size: int, timeout: float) -> dict[str, Any]:
    offset = secrets.randbits(62)
    _lock(folder, fcntl.F_OFD_SETLK, fcntl.F_RDLCK, offset)
    board.post("offer", offset=offset)
    answers: dict[int, dict[str, Any]] = {}
    missing = list(range(1, size))
    for _ in _polls(timeout):
        for rank in missing:
            if (answer := board.read(f"answer/{rank}")).get("offset") == offset:
                answers[rank] = answer
        if not (missing := [rank for rank in missing if rank not in answers]):
            break

    objection = _objection(answers)
    if missing and not objection:
        ranks = f"rank{'s' * (len(missing) > 1)} {', '.join(map(str, missing))}"
        objection = f"{ranks} did not join the lockstep back end within {timeout:g} s"
    verdict = {"name": f"torch-{secrets.token_hex(12)}", "objection": objection}
    board.post("verdict", tickets=[answer["ticket"] for answer in answers.values()], **verdict)
    if objection:
        for _ in _polls(_FAREWELL):
            if all(board.read(f"told/{rank}").get("offset") == offset for rank in answers):
                break
    return verdict


def _follow(board: _Board, folder: int, rank: int, timeout: float) -> dict[str, Any]:
    ticket = secrets.token_hex(12)
    answered = None
    for _ in _polls(timeout):
        if ticket in (verdict := board.read("verdict")).get("tickets", ()):
            if verdict["objection"]:
                with contextlib.suppress(RuntimeError):  # the store may end as soon as it has this
                    board.post(f"told/{rank}", offset=answered)
            return verdict
        offset = board.read("offer").get("offset")
        if offset is not None and offset != answered:
            board.post(
                f"answer/{rank}",
                offset=offset,
                ticket=ticket,
                finds_lock=_is_locked(folder, offset),
                host=socket.gethostname(),
                user=os.geteuid(),
            )
            answered = offset
    raise Error(
        f"rank 0, or one that it waits for, did not join the lockstep back end within {timeout:g} s"
    )


def agree_on_name(store: Any, rank: int, size: int, timeout: float) -> str:
    """A name that no other group has. Every rank raises `Error` if they cannot share memory."""
    board = _Board(store)
    with _folder() as folder:
        if rank == 0:
            verdict = _lead(board, folder, size, timeout)
        else:
            verdict = _follow(board, folder, rank, timeout)
    if verdict["objection"]:
        raise Error(verdict["objection"])
    return str(verdict["name"])
