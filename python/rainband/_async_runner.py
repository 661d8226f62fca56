"""Runs a bolt that has `async` methods, on one event loop in the main thread."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ._bolt_runner import BoltRunner
from ._runner import describe, refuse_lazy
from ._wire import HostGone

if TYPE_CHECKING:
    from ._outbox import Outbox
    from ._wire import Message, Wire
    from .bolt import Bolt


class _Turn:
    """Tasks that user code starts inherit this, and may outlive it."""

    __slots__ = ("outbox",)

    def __init__(self, outbox: Outbox | None) -> None:
        self.outbox = outbox


_turn: ContextVar[_Turn] = ContextVar("rainband.turn")
_NO_TURN = _Turn(None)
_FAULTS = (Exception, asyncio.CancelledError)  # we cancel no turn, so that comes from user code


class AsyncBoltRunner(BoltRunner):
    """Works on each call in flight in a task of its own."""

    def __init__(self, bolt: Bolt, base: type[Bolt], wire: Wire, handshake: Message) -> None:
        super().__init__(bolt, base, wire, handshake)
        self._loop = asyncio.new_event_loop()

    def sole_outbox(self) -> Outbox | None:
        return None

    def find_outbox(self) -> Outbox:
        return _turn.get(_NO_TURN).outbox or self.between_calls

    def invoke(self, hook: Callable[..., object], *args: object) -> None:
        self._loop.run_until_complete(_take_turn(None, hook, *args))

    def handle(self, call: Message) -> None:
        self._loop.run_until_complete(self._answer_async(call, self.outboxes[0]))

    def serve(self) -> None:
        self.start_timer()
        self._loop.run_until_complete(self._serve_async())
        raise HostGone

    def close(self) -> None:
        super().close()
        self.invoke(_cancel_other_tasks)
        self.invoke(self._loop.shutdown_asyncgens)
        self._loop.close()

    async def _serve_async(self) -> None:
        calls: asyncio.Queue[Message | BaseException] = asyncio.Queue()

        def read() -> None:
            try:
                while True:
                    self._loop.call_soon_threadsafe(calls.put_nowait, self.wire.next_call())
            except BaseException as ending:
                self._loop.call_soon_threadsafe(calls.put_nowait, ending)

        async def work(outbox: Outbox) -> None:
            while not isinstance(call := await calls.get(), BaseException):
                await self._answer_async(call, outbox)
            calls.put_nowait(call)  # for the next worker
            if not isinstance(call, HostGone):
                raise call

        threading.Thread(target=read, name="rainband-reader", daemon=True).start()
        await asyncio.gather(*map(work, self.outboxes))

    async def _answer_async(self, call: Message, outbox: Outbox) -> None:
        if self.take_state(call):
            return
        only_turn = self.open_call(call, outbox)
        if only_turn is None:
            await self._process_each_async(call, outbox)
        else:
            try:
                await _take_turn(outbox, only_turn)
            except _FAULTS as error:
                self.fail_call(outbox, error)
                return
        outbox.close()

    async def _process_each_async(self, call: Message, outbox: Outbox) -> None:
        process = self.hook_for(call)
        for tup in self.tuples_of(call):
            try:
                await _take_turn(outbox, process, tup)
            except _FAULTS as error:
                outbox.fail_turn(describe(error))
            outbox.ends.append(len(outbox.entries))
            if outbox.due:
                outbox.report_progress()


async def _take_turn(outbox: Outbox | None, hook: Callable[..., object], *args: object) -> None:
    turn = _Turn(outbox)
    _turn.set(turn)
    try:
        result = hook(*args)
        refuse_lazy(await result if isinstance(result, Awaitable) else result)
    finally:
        turn.outbox = None


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
