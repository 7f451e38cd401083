"""Running a job's tasks on a Dask cluster. Dask schedules them, and repeats those of a worker that dies."""

import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

try:
    import distributed
except ImportError:
    raise ValueError("A cluster needs Dask. Install it with: pip install 'fewgenes[dask]'") from None

_TICK_SECONDS = 0.1
_TASKS_A_THREAD = 2


class Job(Protocol):
    """The data that all tasks share. It is pickled, and sent to each worker once."""

    def start(self) -> Callable[[Any, Callable[[], None]], Any]:
        """Called once on each thread of a worker. It returns a function of a task and a poll.

        The function should call the poll now and then, which raises if the result is no longer wanted.
        """


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as cause:
        raise ValueError(f"No Dask scheduler answers at {address} ({cause}). Start it, or check the address.") from None
    with client:
        yield client


def spread(
    client: Any, job: Job, next_task: Callable[[int], Any], receive: Callable[[Any], None], tick: Callable[[], object]
) -> None:
    """Run tasks until `next_task` gives None, and `receive` each result, in any order.

    A task is asked for only when it is about to run, so it can use what has been received. `next_task` is told how
    many threads the cluster has. `tick` is called at least ten times a second.
    """
    if not isinstance(client, distributed.Client):
        raise ValueError(f"client must be a dask.distributed.Client, not {client!r}.")
    name = f"fewgenes-{uuid.uuid4().hex}"
    pending: set[Any] = set()
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    n_threads, counted_at = 1, -1e9
    try:
        # Unlike scattered data, a plugin also reaches workers that join later, and outlives the loss of all of them.
        client.register_plugin(_Guest(job), name=name)
        while True:
            if time.monotonic() > counted_at + 1:
                n_threads, counted_at = max(sum(client.nthreads().values()), 1), time.monotonic()
            while len(pending) < _TASKS_A_THREAD * n_threads and (task := next_task(n_threads)) is not None:
                future = client.submit(_run_task, name, _Sealed(task), key=f"fewgenes-{uuid.uuid4().hex}")
                pending.add(future)
                future.add_done_callback(ended.put)
            if not pending:
                return
            with suppress(queue.Empty):
                future = ended.get(timeout=_TICK_SECONDS)
                receive(future.result())
                pending.remove(future)
            tick()
    except (distributed.KilledWorker, distributed.CancelledError) as cause:
        raise OSError(f"The Dask cluster could not finish a task: {cause}") from cause
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):  # the cluster may be what failed
                client.cancel(list(pending))
                client.unregister_worker_plugin(name)


class _Sealed:
    """Keeps Dask from searching a task's lists and tuples for keys."""

    def __init__(self, task: Any) -> None:
        self.task = task


class _Abandoned(Exception):
    pass


class _Guest(distributed.WorkerPlugin):
    """A job's stay on one worker."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._by_thread: dict[int, Any] = {}
        self._is_over = False

    def teardown(self, worker: Any) -> None:
        self._is_over = True

    def run(self, task: Any) -> Any:
        thread = threading.get_ident()
        # It goes back only after success, since a task that failed midway may have left its state unsound.
        function = self._by_thread.pop(thread, None) or self._job.start()
        result = function(task, self._poll)
        self._by_thread[thread] = function
        return result

    def _poll(self) -> None:
        if self._is_over:
            raise _Abandoned


def _run_task(name: str, sealed: _Sealed) -> Any:
    guest: Any = distributed.get_worker().plugins.get(name)
    with suppress(_Abandoned):
        return None if guest is None else guest.run(sealed.task)
    return None
