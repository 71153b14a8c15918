"""`Row`: one float32 for each topic, held as a single LLVM vector.

LLVM splits a row over whatever vector registers the processor has, so `a * b + c` on rows is a handful of fused
instructions, with no loop and no trip to memory. A row's length is the number of topics rounded up to a multiple of
LANES, and is part of its type: kernels take a `width` argument, made by `width_for`, and compile once for each.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from sampler.kernels import inlined

LANES = 16
LOWEST_EXPONENT = -58.0  # `exp` stops here, which keeps products of weights clear of slow subnormal numbers
Width = tuple[int, ...]
Row = Any
intrinsic: Any = extending.intrinsic  # its own annotations count the typing context as an argument

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_HUGE_PAGE = 2**21
_FUSABLE = ("contract",)


def width_for(n_topics: int) -> Width:
    return (0,) * -(-n_topics // LANES)


def zero_rows(width: Width, *shape: int) -> np.ndarray:
    """An array of rows, each starting on a cache line."""
    length = len(width) * LANES
    size = math.prod(shape) * length
    # numpy asks Linux for huge pages from 4 MB up. Rows are read at random, so that spares many page-table walks.
    alignment = _HUGE_PAGE if size * 4 >= _HUGE_PAGE // 2 else 64
    memory = np.zeros(size + alignment // 2, np.float32)
    start = -memory.ctypes.data % alignment // 4
    return memory[start : start + size].reshape(*shape, length)


class RowType(types.Type):
    def __init__(self, length: int) -> None:
        self.length = length
        super().__init__(name=f"Row({length})")


@register_model(RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row_type: RowType) -> None:
        super().__init__(manager, row_type, ir.VectorType(_FLOAT, row_type.length))


def _shuffle(builder: Any, first: Any, lanes: Any, second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def _repeat(builder: Any, scalar: Any, length: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, length), ir.Undefined), scalar, _INT(0))
    return _shuffle(builder, single, [0] * length)


def _as_row(context: Any, builder: Any, value: Any, value_type: Any, length: int) -> Any:
    if isinstance(value_type, RowType):
        return value
    return _repeat(builder, context.cast(builder, value, value_type, types.float32), length)


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(context: Any, builder: Any, matrix_type: Any, matrix: Any, index: Any, length: int) -> Any:
    rows = builder.bitcast(context.make_array(matrix_type)(context, builder, matrix).data, _FLOAT.as_pointer())
    return builder.bitcast(
        builder.gep(rows, [builder.mul(index, index.type(length))]), ir.VectorType(_FLOAT, length).as_pointer()
    )


def _holds_rows(matrix: Any) -> bool:
    return isinstance(matrix, types.Array) and matrix.dtype == types.float32 and matrix.layout == "C"


def _pieces(builder: Any, row: Any) -> list[Any]:
    return [_shuffle(builder, row, range(start, start + LANES)) for start in range(0, row.type.count, LANES)]


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def load(_: Any, width: Any, matrix: Any, index: Any) -> Any:
    """Row `index` of an array made by `zero_rows`."""
    row = RowType(len(width) * LANES)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, values[1], values[2], row.length), align=4)

    return (row(width, matrix, types.intp), generate) if _holds_rows(matrix) else None


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, matrix, values[0], values[1], row.length), align=4)

    return (types.void(matrix, types.intp, row), generate) if _holds_rows(matrix) else None


@intrinsic
def prefetch(_: Any, width: Any, matrix: Any, index: Any) -> Any:
    """Start to bring a row into the cache."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, matrix, values[1], values[2], len(width) * LANES)
        start = builder.bitcast(address, cgutils.voidptr_t)
        for line in range(len(width)):
            target = builder.gep(start, [_INT(64 * line)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), target, _INT(0), _INT(3), _INT(1))

    return types.void(width, matrix, types.intp), generate


@intrinsic
def filled(_: Any, width: Any, value: Any) -> Any:
    row = RowType(len(width) * LANES)
    return row(width, value), lambda context, builder, _, values: _as_row(
        context, builder, values[1], value, row.length
    )


@intrinsic
def one_hot(_: Any, width: Any, index: Any) -> Any:
    row = RowType(len(width) * LANES)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = ir.Constant(ir.VectorType(_INT, row.length), list(range(row.length)))
        chosen = builder.icmp_signed("==", lanes, _repeat(builder, values[1], row.length))
        return builder.select(chosen, _repeat(builder, _FLOAT(1), row.length), _repeat(builder, _FLOAT(0), row.length))

    return row(width, types.int32), generate


def _elementwise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two rows, or on a row and a number."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        row = left if isinstance(left, RowType) else right

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return combine(builder, *(_as_row(context, builder, value, kind, row.length) for value, kind in pairs))

        return row(left, right), generate

    return operation


def _define_operator(instruction: str, *symbols: Any) -> None:
    operation = _elementwise(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FUSABLE))

    def implement(left, right):  # type: ignore[no-untyped-def]  # numba wants the lambda's signature exactly
        if isinstance(left, RowType) or isinstance(right, RowType):
            return lambda left, right: operation(left, right)
        return None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(implement)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
maximum = _elementwise(_larger)


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def reduce(_: Any, row: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            result, *others = _pieces(builder, values[0])
            for piece in others:
                result = combine(builder, result, piece)
            while half := result.type.count // 2:
                low, high = _shuffle(builder, result, range(half)), _shuffle(builder, result, range(half, 2 * half))
                result = combine(builder, low, high)
            return builder.extract_element(result, _INT(0))

        return types.float32(row), generate

    return reduce


total = _reduction(lambda builder, left, right: builder.fadd(left, right, flags=_FUSABLE))
largest = _reduction(_larger)


@intrinsic
def pick(_: Any, weights: Any, uniform: Any) -> Any:
    """A lane drawn in proportion to `weights`, with no branch and no search.

    The row is read as a grid of LANES columns. One running sum goes down the columns and one across their totals;
    the answer is the number of cells whose cumulative weight is at most `uniform` times the whole. Rounding can,
    about once in ten million draws, give a lane of zero weight, so callers check for the padding.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        down = _pieces(builder, values[0])
        for index in range(1, len(down)):
            down[index] = builder.fadd(down[index - 1], down[index], flags=_FUSABLE)
        zeros = ir.Constant(down[0].type, None)
        across = down[-1]
        for shift in (1, 2, 4, 8):
            across = builder.fadd(across, _shuffle(builder, zeros, range(LANES - shift, 2 * LANES - shift), across))
        whole = _shuffle(builder, across, [LANES - 1] * LANES)
        before = _shuffle(builder, zeros, range(LANES - 1, 2 * LANES - 1), across)
        target = builder.fmul(whole, _repeat(builder, values[1], LANES), flags=_FUSABLE)
        within = builder.fsub(target, before, flags=_FUSABLE)
        passed = _INT(0)
        for piece in down:
            flags = builder.bitcast(builder.fcmp_ordered("<=", piece, within), ir.IntType(LANES))
            passed = builder.add(passed, builder.ctpop(builder.zext(flags, _INT)))
        column, depth = builder.udiv(passed, _INT(len(down))), builder.urem(passed, _INT(len(down)))
        return builder.add(builder.mul(depth, _INT(LANES)), column)

    return types.uint32(weights, types.float32), generate


@intrinsic
def _nearest_integer(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(builder, f"llvm.rint.v{row.length}f32", values[0].type, values[0])

    return row(row), generate


@intrinsic
def _power_of_two(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        integers = ir.VectorType(_INT, row.length)
        biased = builder.add(builder.fptosi(values[0], integers), ir.Constant(integers, [127] * row.length))
        return builder.bitcast(builder.shl(biased, ir.Constant(integers, [23] * row.length)), values[0].type)

    return row(row), generate


@inlined
def exp(row: Row) -> Row:
    """e to each lane, to float32 precision, for exponents from LOWEST_EXPONENT to 88."""
    row = maximum(row, LOWEST_EXPONENT)
    twos = _nearest_integer(row * 1.4426950408889634)
    rest = row - twos * 0.693359375 + twos * 2.1219444005469057e-4  # ln 2 in two parts, the first exact
    series = 1 / 24 + rest * (1 / 120 + rest * (1 / 720))
    return (1.0 + rest * (1.0 + rest * (1 / 2 + rest * (1 / 6 + rest * series)))) * _power_of_two(twos)
