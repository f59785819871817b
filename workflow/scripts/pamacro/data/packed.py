"""Numba kernels on genotypes packed at two bits, one SNP a row, as in a PLINK .bed file.

The codes are 0 for two copies of the counted allele, 1 for a missing call, 2 for one copy and 3 for none.
Kernels that call each other share this file, because Numba's cache misses an edit to a callee elsewhere.
"""

# Callers do not pass an intrinsic its first argument.
# mypy: disable-error-code="call-arg"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from pamacro.features import Array

# Right-hand sides in one vector, as tuples, whose length Numba knows when it compiles. The wide vector is a
# cache line. The narrow one takes the last few sides, with tables a quarter the size.
WIDE, NARROW = (0,) * 16, (0,) * 4
BLOCK = 16  # bytes of a SNP, so 64 subjects, whose lookup tables (256 kB) stay in cache together
ONE = np.uint64(1)


@njit(cache=True, nogil=True)
def pack(dosages: Array, byte: Array) -> bool:
    """Pack up to four subjects × SNPs into one zeroed byte a SNP. False if a value is not 0, 1, 2 or NaN."""
    strays = 0
    for i in range(len(dosages)):
        for j in range(len(byte)):
            x = dosages[i, j]
            code = 3 * (x == 0) + 2 * (x == 1) + (x != x)
            strays += (code == 0) & (x != 2)
            byte[j] |= code << 2 * i
    return strays == 0


@njit(cache=True, nogil=True)
def repack(packed: Array, snps: Array, rows: Array, flip: Array) -> Array:
    """These SNPs and subjects as a new packed matrix. SNP -1 is all missing; `flip` swaps alleles."""
    out = np.zeros((len(snps), (len(rows) + 3) // 4), np.uint8)
    for j, snp in enumerate(snps):
        recode = 0b01010101 if snp < 0 else 0b00100111 if flip[j] else 0b11100100
        source = packed[max(snp, 0)]
        for i, row in enumerate(rows):
            code = (source[np.uint64(row >> 2)] >> (2 * (row & 3))) & 3
            out[j, np.uint64(i >> 2)] |= ((recode >> (2 * code)) & 3) << (2 * (i & 3))
    return out


@njit(cache=True, nogil=True)
def decode(packed: Array, snps: Array, rows: Array) -> Array:
    """SNPs × subjects dosages, NaN where missing."""
    dosage = np.array([2.0, np.nan, 1.0, 0.0])
    out = np.empty((len(snps), len(rows)))
    for j, snp in enumerate(snps):
        for i, row in enumerate(rows):
            out[j, i] = dosage[(packed[snp, np.uint64(row >> 2)] >> (2 * (row & 3))) & 3]
    return out


@intrinsic
def _copy_block(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, addresses: Any) -> None:
        pointer = ir.VectorType(ir.IntType(8), BLOCK).as_pointer()
        to, origin = (builder.inttoptr(address, pointer) for address in addresses)
        builder.store(builder.load(origin, align=1), to, align=1)

    return types.void(types.intp, types.intp), generate


@njit(cache=True, nogil=True)
def _by_block(packed: Array) -> Array:
    """Rearrange as blocks × SNPs × two words, zero-padded, so that every later pass reads in sequence."""
    snps, width = packed.shape
    whole = width // BLOCK
    out = np.empty(((width + BLOCK - 1) // BLOCK, snps, BLOCK), np.uint8)
    out[whole:] = 0
    target, source = _at(out), _at(packed)
    for first in range(0, snps, 16):
        for block in range(whole):
            for j in range(first, min(first + 16, snps)):
                _copy_block(target + (block * snps + j) * BLOCK, source + j * width + block * BLOCK)
    for j in range(snps):
        for b in range(whole * BLOCK, width):
            out[whole, j, b - whole * BLOCK] = packed[j, b]
    return out.view(np.uint64)


@njit(cache=True, nogil=True)
def _members(rows: Array, blocks: int) -> Array:
    """A mask with the low bit of each subject in `rows` set."""
    mask = np.zeros((blocks, 2), np.uint64)
    for row in rows:
        mask[row // 64, row % 64 // 32] |= ONE << np.uint64(2 * (row % 32))
    return mask


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@njit(cache=True, nogil=True)
def count(packed: Array, rows: Array) -> Array:
    """For each SNP, how many of the subjects have 0, 1 and 2 copies, and a missing call."""
    words = _by_block(packed)
    mask = _members(rows, len(words))
    none, one, missing = np.zeros((3, len(packed)), np.int64)
    for block in range(len(words)):
        for half in range(2):
            members = mask[block, half]
            for j in range(len(packed)):
                low, high = words[block, j, half] & members, (words[block, j, half] >> ONE) & members
                none[j] += popcount(low & high)
                one[j] += popcount(high & ~low)
                missing[j] += popcount(low & ~high)
    out = np.empty((len(packed), 4), np.int32)
    for j in range(len(packed)):
        out[j, 0], out[j, 1], out[j, 3] = none[j], one[j], missing[j]
        out[j, 2] = len(rows) - none[j] - one[j] - missing[j]
    return out


def _vectors(builder: Any, lanes: Any, addresses: Any) -> list[Any]:
    return [builder.inttoptr(at, ir.VectorType(ir.FloatType(), lanes.count).as_pointer()) for at in addresses]


@intrinsic
def _add_lookups(typing: Any, lanes: Any, total: Any, tables: Any, codes: Any) -> Any:
    """total[:] += Σ_b tables[b, codes[b], :], on addresses. LLVM will not vectorise this from a loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, tables = _vectors(builder, lanes, arguments[1:3])
        codes, index = builder.inttoptr(arguments[3], ir.IntType(8).as_pointer()), ir.IntType(64)
        terms = []
        for b in range(BLOCK):
            code = builder.zext(builder.load(builder.gep(codes, [index(b)])), index)
            terms.append(builder.load(builder.gep(tables, [builder.add(code, index(256 * b))]), align=4))
        while len(terms) > 1:
            terms = [builder.fadd(a, b) for a, b in zip(terms[::2], terms[1::2], strict=True)]
        builder.store(builder.fadd(builder.load(total, align=4), terms[0]), total, align=4)

    return types.void(lanes, types.intp, types.intp, types.intp), generate


@intrinsic
def _blend(typing: Any, lanes: Any, out: Any, a: Any, x: Any, b: Any, y: Any) -> Any:
    """out[:] = a·x[:] + b·y[:], on the addresses of vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, x, y = _vectors(builder, lanes, arguments[1::2])
        terms, zeros = [], ir.VectorType(ir.IntType(32), lanes.count)(None)
        for factor, vector in zip(arguments[2::2], (x, y), strict=True):
            loaded = builder.load(vector, align=4)
            first = builder.insert_element(loaded, factor, ir.IntType(32)(0))
            terms.append(builder.fmul(builder.shuffle_vector(first, first, zeros), loaded))
        builder.store(builder.fadd(*terms), out, align=4)

    return types.void(lanes, types.intp, types.float32, types.intp, types.float32, types.intp), generate


@njit(cache=True, nogil=True)
def _aligned(size: int) -> Array:
    spare = np.empty(size + 16, np.float32)
    skip = (-_at(spare) % 64) // 4
    return spare[skip : skip + size]


@njit(cache=True, nogil=True)
def _at(array: Array) -> int:
    return np.intp(array.ctypes.data)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def _fill_tables(lanes: tuple[int, ...], tables: int, pairs: int, sides: int, stride: int) -> None:
    """tables[b, code] = Σ dosage × side over the four subjects of byte b; a missing call adds nothing."""
    size, dosage = 4 * len(lanes), (2.0, 0.0, 1.0, 0.0)
    for b in range(BLOCK):
        for code in range(32):
            first = sides + stride * (4 * b + 2 * (code >> 4))
            _blend(lanes, pairs + size * code, dosage[code & 3], first, dosage[code >> 2 & 3], first + stride)
        for high in range(16):
            for low in range(16):
                entry = tables + size * (256 * b + 16 * high + low)
                _blend(lanes, entry, 1, pairs + size * low, 1, pairs + size * (16 + high))


@njit(cache=True, nogil=True)
def _strip(lanes: tuple[int, ...], first: int, tile: tuple[Array, ...], work: Array, out: Array) -> None:
    """One vector of `out`'s columns, from column `first` on."""
    words, mask, gaps, sides, sums, mean, scale = tile
    size, stride, snps = 4 * len(lanes), sides.strides[0], len(out)
    work[: 2 * snps * len(lanes)] = 0
    called, absent, pairs = _at(work), _at(work) + size * snps, _at(work) + 128 * snps
    tables, own = pairs + 64 * 32, _at(sides) + 4 * first
    for block in range(len(words)):
        if mask[block, 0] | mask[block, 1]:
            _fill_tables(lanes, tables, pairs, own + 64 * block * stride, stride)
            codes = _at(words[block])
            for j in range(snps):
                _add_lookups(lanes, called + size * j, tables, codes + BLOCK * j)
    for gap in range(len(gaps)):
        total = absent + size * gaps[gap, 0]
        _blend(lanes, total, 1, total, 1, own + stride * gaps[gap, 1])
    everyone, target = _at(sums) + 4 * first, _at(out) + 4 * first
    for j in range(snps):
        _blend(lanes, absent + size * j, 1, everyone, -1, absent + size * j)
        _blend(
            lanes,
            target + out.strides[0] * j,
            scale[j],
            called + size * j,
            -scale[j] * mean[j],
            absent + size * j,
        )


def padded_width(sides: int) -> int:
    """Whole wide vectors, then one narrow one if that is enough."""
    whole, rest = divmod(sides, len(WIDE))
    return whole * len(WIDE) + (0 if not rest else len(NARROW) if rest <= len(NARROW) else len(WIDE))


@njit(cache=True, nogil=True)
def product(packed: Array, rows: Array, sides: Array, sums: Array, mean: Array, scale: Array) -> Array:
    """Σᵢ scale·(xᵢ − mean)·sidesᵢ for each SNP, over the called subjects of `rows`, in single precision.

    `sides` is stored subjects (padded to whole blocks) × `padded_width`, zero outside `rows`, and `sums` its
    totals over subjects. Genotypes are never decoded: a byte indexes a table that holds its four subjects'
    share of a vector of products. A result depends on no other SNP and no other right-hand side.
    """
    words = _by_block(packed)
    mask, width = _members(rows, len(words)), sides.shape[1]
    tile = words, mask, _missing_calls(words, mask), sides, sums, mean, scale
    work = _aligned(len(WIDE) * (2 * len(packed) + 32 + 256 * BLOCK))  # two totals a SNP, then the tables
    out = np.empty((len(packed), width), np.float32)
    for first in range(0, width, len(WIDE)):
        if first + len(WIDE) <= width:
            _strip(WIDE, first, tile, work, out)
        else:
            _strip(NARROW, first, tile, work, out)
    return out


@njit(cache=True, nogil=True)
def _missing_calls(words: Array, mask: Array) -> Array:
    """The SNP and the stored subject of each missing call among the masked subjects."""
    size = 0
    for block in range(len(words)):
        for j in range(words.shape[1]):
            for half in range(2):
                size += popcount(words[block, j, half] & ~(words[block, j, half] >> ONE) & mask[block, half])
    gaps = np.empty((size, 2), np.int32)
    at = 0
    for block in range(len(words) if size else 0):
        for j in range(words.shape[1]):
            # The two words' flags are interleaved into one, which halves the unpredictable branches.
            first, second = words[block, j, 0], words[block, j, 1]
            flags = (
                first & ~(first >> ONE) & mask[block, 0] | (second & ~(second >> ONE) & mask[block, 1]) << ONE
            )
            while flags:
                bit: int = popcount(~flags & (flags - ONE))  # the zeros below the lowest flag
                gaps[at, 0], gaps[at, 1] = j, 64 * block + 32 * (bit & 1) + (bit >> 1)
                flags &= flags - ONE
                at += 1
    return gaps
