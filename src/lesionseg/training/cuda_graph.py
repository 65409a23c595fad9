"""Replaying a training step as one CUDA graph.

With batches as small as these, Python takes longer to launch the kernels than a GPU to run them.
"""

from collections.abc import Callable

import torch
from torch import Tensor

# cuDNN and the optimiser set themselves up in the first steps, which must not be recorded.
_WARM_UP = 3


class CudaGraph:
    """Stands in for `step`. Inputs keep one shape, and each call overwrites the last's outputs."""

    def __init__(self, step: Callable[..., tuple[Tensor, Tensor]]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        self._calls += 1
        if self._calls <= _WARM_UP:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                outputs = self._step(*inputs)
            torch.cuda.synchronize()
            return outputs
        if self._calls == _WARM_UP + 1:
            self._inputs = [tensor.clone() for tensor in inputs]
            # The data loader's thread goes on pinning memory meanwhile.
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                self._outputs = self._step(*self._inputs)
        for recorded, tensor in zip(self._inputs, inputs, strict=True):
            recorded.copy_(tensor)
        self._graph.replay()
        return self._outputs
