"""Replaying a step as a CUDA graph. Launching its kernels one by one takes longer than they run."""

from collections.abc import Callable

import torch
from torch import Tensor

# cuDNN chooses its algorithms in the first calls, which cannot be recorded.
_WARM_UP = 2

Step = Callable[..., tuple[Tensor, ...]]


class Graph:
    """It keeps no reference to its step's owner, so its GPU memory is freed when that ends."""

    def __init__(self) -> None:
        self._calls = 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def run(self, step: Step, *inputs: Tensor) -> tuple[Tensor, ...]:
        """`step` must run the same kernels on the same shapes at every call."""
        self._calls += 1
        if self._calls <= _WARM_UP:
            return self._warm_up(step, *inputs)
        if self._calls == _WARM_UP + 1:
            self._inputs = [tensor.clone() for tensor in inputs]
            # The loader's thread goes on pinning memory, which the default mode forbids.
            with torch.cuda.graph(self._graph, None, self._stream, "thread_local"):
                self._outputs = step(*self._inputs)
        for recorded, tensor in zip(self._inputs, inputs, strict=True):
            recorded.copy_(tensor)
        self._graph.replay()
        return tuple(tensor.clone() for tensor in self._outputs)

    def _warm_up(self, step: Step, *inputs: Tensor) -> tuple[Tensor, ...]:
        """On the stream that will be recorded, because each stream has its own workspaces."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            outputs = step(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return outputs
