"""Random programs of accesses and barriers, against vector clocks that forget nothing."""

import numpy as np
import pytest

import hotkiln as hk

THREADS, WORDS, STEPS = 128, 3, 14
READ, WRITE, ATOMIC, SYNC_LANES, SYNC_WARPS, SYNC_BLOCK = range(6)

# At each step a thread's operand is a word or -1, or the mask of the lanes that it meets.
SOURCE = f"""
__global__ void play(const int *kinds, const int *operands, int *out) {{
    __shared__ int words[{WORDS}];
    const int t = threadIdx.x;
    if (t < {WORDS}) words[t] = 0;
    __syncthreads();
    for (int step = 0; step < {STEPS}; step++) {{
        const int kind = kinds[step], operand = operands[step * {THREADS} + t];
        if (kind == {READ} && operand >= 0) out[t] += words[operand];
        if (kind == {WRITE} && operand >= 0) words[operand] = (step + 1) * 1000000 + t * 1000;
        if (kind == {ATOMIC} && operand >= 0) atomicAdd(&words[operand], 1);
        if (kind == {SYNC_LANES}) __syncwarp(operand);
        if (kind == {SYNC_WARPS}) asm volatile("bar.sync %0, 64;" ::"r"(operand) : "memory");
        if (kind == {SYNC_BLOCK}) __syncthreads();
    }}
}}
"""


def random_program(rng, barriers):
    """Few threads take part, so that about half of the programs have no race."""
    threads = np.arange(THREADS)
    actors = rng.choice(THREADS if rng.random() < 0.5 else 32, 4, replace=False)
    kinds = rng.choice([READ, READ, WRITE, ATOMIC, *barriers], STEPS).astype(np.int32)
    operands = np.full((STEPS, THREADS), -1)
    groups = np.zeros((STEPS, THREADS), int)  # threads with one number meet
    for step, kind in enumerate(kinds):
        if kind <= ATOMIC:
            chosen = rng.choice(actors, rng.integers(1, 3 if kind == READ else 2))
            operands[step, chosen] = rng.integers(WORDS, size=len(chosen))
        elif kind == SYNC_LANES:
            width = rng.choice([8, 16, 32]) if SYNC_WARPS in barriers else 32
            groups[step] = threads // width
            operands[step] = (2**width - 1) << (threads % 32 // width * width)
        elif kind == SYNC_WARPS:
            groups[step] = rng.permutation([0, 0, 1, 1]).repeat(32)
            operands[step] = 1 + groups[step] + 2 * (np.sum(kinds[:step] == SYNC_WARPS) % 7)
    return kinds, operands.astype(np.int32), groups


def racing_pairs(kinds, operands, groups):
    known = np.full((THREADS, THREADS), -1)  # the last step of each thread that each comes after
    accesses, pairs = [], set()
    for step, kind in enumerate(kinds):
        np.fill_diagonal(known, step)
        if kind > ATOMIC:
            for group in np.unique(groups[step]):
                known[groups[step] == group] = known[groups[step] == group].max(axis=0)
            continue
        for thread in np.flatnonzero(operands[step] >= 0):
            for earlier_step, earlier_kind, earlier in accesses:
                if (
                    operands[earlier_step, earlier] == operands[step, thread]
                    and (kind != earlier_kind or kind == WRITE)
                    and known[thread, earlier] < earlier_step
                ):
                    pairs.add(frozenset((thread, earlier)))
            accesses.append((step, kind, thread))
    return pairs


@pytest.mark.parametrize(
    "barriers",
    [[SYNC_LANES, SYNC_BLOCK] * 2, [SYNC_LANES, SYNC_WARPS] * 3],
    ids=["whole", "partial"],
)
def test_races_are_those_of_happens_before(barriers):
    play = hk.Module(SOURCE, checked=True)["play"]
    rng, out = np.random.default_rng(5), hk.zeros(THREADS, "int32")
    racy = 0
    for _ in range(500):
        kinds, operands, groups = random_program(rng, barriers)
        pairs = racing_pairs(kinds, operands, groups)
        racy += bool(pairs)
        try:
            play(kinds, operands, out, grid=1, block=THREADS)
            assert not pairs
        except hk.KernelFault as fault:
            assert fault.kind == "race" and {fault.thread[0], fault.other.thread[0]} in pairs
    assert 100 < racy < 400
