"""Exact random variates from SplitMix64 streams.

A stream is one integer, which each function takes and returns so that it lives in a register. Every document, word
and block of labels has its own, so the result does not depend on which thread does what.
"""

import math

import numpy as np

from sampler.kernels import helper, inlined

Stream = np.uint64

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LAYERS = 256
_TAIL_START = 3.6541528853610088  # for 256 layers of equal area (Marsaglia and Tsang 2000)
_EXPONENTIAL_FROM = 0.7  # beyond this bound, rejecting normal draws is slower than Robert's method


def _ziggurat_edges() -> np.ndarray:
    height = math.exp(-(_TAIL_START**2) / 2)
    area = _TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL_START / math.sqrt(2))
    edges = [area / height, _TAIL_START]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-(edges[-1] ** 2) / 2))))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


@inlined
def _bits(stream: Stream) -> tuple[np.uint64, Stream]:
    stream += _STEP
    mixed = (stream ^ (stream >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31)), stream


@inlined
def stream_for(key: int, item: int) -> Stream:
    return _bits(np.uint64(key) + np.uint64(item) * _STEP)[0]


@inlined
def uniform(stream: Stream) -> tuple[float, Stream]:
    """Uniform on (0, 1)."""
    bits, stream = _bits(stream)
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52, stream


@inlined
def uniform32(stream: Stream) -> tuple[np.float32, Stream]:
    """Uniform on [0, 1), as a float32."""
    bits, stream = _bits(stream)
    return np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24), stream


@helper
def _tail_excess(stream: Stream, bound: float) -> tuple[float, Stream]:
    """x − bound for a standard normal x above a positive bound, by exponential rejection (Robert 1995)."""
    rate = (bound + math.sqrt(bound * bound + 4)) / 2
    while True:
        first, stream = uniform(stream)
        second, stream = uniform(stream)
        excess = -math.log(first) / rate
        penalty = (bound + excess - rate) ** 2 / 2
        if second <= 1 - penalty or not second > math.exp(-penalty):  # "not >" also ends the loop on a NaN
            return excess, stream


@inlined
def _ziggurat_point(stream: Stream) -> tuple[float, np.uint64, Stream]:
    bits, stream = _bits(stream)
    layer = bits & np.uint64(_LAYERS - 1)
    return (np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer], layer, stream


@helper
def _normal_from_edge(stream: Stream, value: float, layer: np.uint64) -> tuple[float, Stream]:
    while abs(value) >= _EDGES[layer + np.uint64(1)]:
        if layer == 0:
            excess, stream = _tail_excess(stream, _TAIL_START)
            return math.copysign(_TAIL_START + excess, value), stream
        share, stream = uniform(stream)
        if _HEIGHTS[layer] + share * (_HEIGHTS[layer + np.uint64(1)] - _HEIGHTS[layer]) < math.exp(-value * value / 2):
            break
        value, layer, stream = _ziggurat_point(stream)
    return value, stream


@inlined
def normal(stream: Stream) -> tuple[float, Stream]:
    """A standard normal, by the ziggurat method."""
    value, layer, stream = _ziggurat_point(stream)
    if abs(value) < _EDGES[layer + np.uint64(1)]:
        return value, stream
    return _normal_from_edge(stream, value, layer)


@inlined
def positive_normal(stream: Stream, mean: float) -> tuple[float, Stream]:
    """N(mean, 1) truncated to positive values, exact however far into the tail that is."""
    if not mean > -_EXPONENTIAL_FROM:
        return _tail_excess(stream, -mean)
    while True:
        noise, stream = normal(stream)
        value = mean + (abs(noise) if mean < 0 else noise)
        if value > 0:
            return value, stream


@inlined
def gamma(stream: Stream, shape: float) -> tuple[float, Stream]:
    """Gamma(shape, 1) for a shape of at least 1 (Marsaglia and Tsang 2000)."""
    centre = shape - 1 / 3
    spread = 1 / math.sqrt(9 * centre)
    while True:
        noise, stream = normal(stream)
        share, stream = uniform(stream)
        root = 1 + spread * noise
        cube, square = root * root * root, noise * noise
        if root > 0 and (
            share < 1 - 0.0331 * square * square or math.log(share) < square / 2 + centre * (1 - cube + math.log(cube))
        ):
            return centre * cube, stream
