"""The aligner's kernels: which token each token chooses, by a hidden Markov model.

A cell is a source token with a target token of the same segment. The cells of a block of segments
lie in one flat array, segment after segment, with one row for each source token.
"""

from typing import NamedTuple

import numpy as np

from distbli.core.kernels import kernel, loop_kernel
from distbli.text.line_pairs import LONGEST, Segments
from distbli.text.links import SURE

# A token's choice lies near that of the token before it, from 7 back to 8 on, or else anywhere.
NEAR, BACK = 16, 7
JUMPS = NEAR + 1
_WEAKEST_LINK = 0.04  # the sum of both directions' chances, under which a link is not stored


class Block(NamedTuple):
    """Some segments, with the words of both texts."""

    source_ids: np.ndarray
    target_ids: np.ndarray
    source: Segments
    target: Segments
    cell_offsets: np.ndarray


class Choosing(NamedTuple):
    """How the tokens of one language choose among those of the other, or counts of that."""

    pairs: np.ndarray  # for each pair of words, and last for any pair that is not listed
    unlinked: np.ndarray  # for each word of the choosing language
    jumps: np.ndarray


def cell_pairs(
    block: Block, row_offsets: np.ndarray, columns: np.ndarray, target_words: int
) -> np.ndarray:
    """For each cell, the number of its pair in a table of sparse rows, or one past the last."""
    pairs = np.empty(block.cell_offsets[-1], np.int32)
    latest = np.full(len(row_offsets) - 1, -1)
    chain = np.empty((3, block.source.sizes.sum()), np.int64)
    row = np.full(target_words, len(columns), np.int32)
    _number_cells(block, row_offsets, columns, latest, chain, row, pairs)
    return pairs


@loop_kernel()
def _number_cells(
    block: Block,
    row_offsets: np.ndarray,
    columns: np.ndarray,
    latest: np.ndarray,
    chain: np.ndarray,
    row: np.ndarray,
    pairs: np.ndarray,
) -> None:
    # Tokens of one word are chained, so that its row is spread out once and needs no search.
    earlier, segments, first_cells = chain[0], chain[1], chain[2]
    token = 0
    for segment in range(len(block.source.starts)):
        for i in range(block.source.sizes[segment]):
            word = block.source_ids[block.source.starts[segment] + i]
            earlier[token], latest[word] = latest[word], token
            segments[token] = segment
            first_cells[token] = block.cell_offsets[segment] + i * block.target.sizes[segment]
            token += 1

    for word in range(len(latest)):
        token = latest[word]
        if token < 0:
            continue
        for pair in range(row_offsets[word], row_offsets[word + 1]):
            row[columns[pair]] = pair
        while token >= 0:
            start = block.target.starts[segments[token]]
            for j in range(block.target.sizes[segments[token]]):
                pairs[first_cells[token] + j] = row[block.target_ids[start + j]]
            token = earlier[token]
        for pair in range(row_offsets[word], row_offsets[word + 1]):
            row[columns[pair]] = len(columns)


@kernel(fastmath=True, error_model="numpy")
def choose_freely(chances: np.ndarray, unlinked: np.ndarray) -> None:
    """Turn (choosers, choices) chances into posteriors, in place, whatever the word order."""
    for step in range(len(chances)):
        total = unlinked[step] * np.float32(chances.shape[1])
        for state in range(chances.shape[1]):
            total += chances[step, state]
        for state in range(chances.shape[1]):
            chances[step, state] /= total


@kernel(fastmath=True, error_model="numpy")
def choose_in_order(
    chances: np.ndarray, unlinked: np.ndarray, jumps: np.ndarray, jump_counts: np.ndarray
) -> None:
    """The same by forward and backward passes, which also add to the counts of the jumps.

    A token that stays unlinked passes on the position of the token before it.
    """
    steps, states = chances.shape
    near, near_reversed = jumps, np.empty(NEAR, np.float32)
    for jump in range(NEAR):
        near_reversed[jump] = near[NEAR - 1 - jump]
    far = jumps[NEAR] / np.float32(states)
    scale, future = np.empty(states, np.float32), np.empty(states, np.float32)
    for state in range(states):
        scale[state], future[state] = jumps[NEAR], 1
        for jump in range(max(0, BACK - state), min(NEAR, states + BACK - state)):
            scale[state] += near[jump]
        scale[state] = 1 / scale[state]

    # Rows are padded with zeros, so that every near jump can be summed without a test.
    ahead = NEAR - 1 - BACK
    leaving = np.zeros((steps, states + NEAR), np.float32)
    arriving, norms = np.empty((steps, states), np.float32), np.empty(steps, np.float32)
    position = np.zeros(states, np.float32)
    position[0] = 1
    for step in range(steps):
        anywhere = total = np.float32(0)
        for state in range(states):
            leaving[step, state + ahead] = position[state] * scale[state]
            anywhere += position[state] * scale[state]
        for state in range(states):
            reach = anywhere * far
            for jump in range(NEAR):
                reach += near_reversed[jump] * leaving[step, state + jump]
            arriving[step, state] = reach
        for state in range(states):
            position[state] *= unlinked[step]
            position[state] += arriving[step, state] * chances[step, state]
            total += position[state]
        norms[step] = 1 / total
        for state in range(states):
            position[state] *= norms[step]

    gains = np.zeros(states + NEAR, np.float32)
    near_counts, far_count = np.zeros(NEAR, np.float32), np.float32(0)
    for step in range(steps - 1, -1, -1):
        anywhere = np.float32(0)
        for state in range(states):
            gain = chances[step, state] * future[state] * norms[step]
            gains[state + BACK] = gain
            anywhere += gain * far
            chances[step, state] = gain * arriving[step, state]
        for state in range(states):
            onward, left = anywhere, leaving[step, state + ahead]
            for jump in range(NEAR):
                onward += near[jump] * gains[state + jump]
            for jump in range(NEAR):
                near_counts[jump] += left * gains[state + jump]
            far_count += left * anywhere
            future[state] = onward * scale[state] + future[state] * unlinked[step] * norms[step]
    for jump in range(NEAR):
        jump_counts[jump] += near_counts[jump] * near[jump]
    jump_counts[NEAR] += far_count


@kernel(fastmath=True, error_model="numpy")
def posteriors(
    block: Block,
    pairs: np.ndarray,
    model: Choosing,
    counts: Choosing,
    source_chooses: bool,
    in_order: bool,
) -> np.ndarray:
    """For each cell, the chance that its token of the one language chooses that of the other.

    Adds to the `counts` of unlinked words and of jumps.
    """
    found = np.empty(len(pairs), np.float32)
    room, unlinked = np.empty(LONGEST * LONGEST, np.float32), np.empty(LONGEST, np.float32)
    ids = block.source_ids if source_chooses else block.target_ids
    choosers = block.source if source_chooses else block.target
    choices = block.target if source_chooses else block.source
    for segment in range(len(choosers.starts)):
        steps, states = choosers.sizes[segment], choices.sizes[segment]
        step_stride, state_stride = (states, 1) if source_chooses else (1, steps)
        chances = room[: steps * states].reshape(steps, states)
        first_cell, start = block.cell_offsets[segment], choosers.starts[segment]
        for step in range(steps):
            unlinked[step] = model.unlinked[ids[start + step]]
            for state in range(states):
                cell = np.uint64(first_cell + step * step_stride + state * state_stride)
                chances[step, state] = model.pairs[np.uint32(pairs[cell])]
        if in_order:
            choose_in_order(chances, unlinked, model.jumps, counts.jumps)
        else:
            choose_freely(chances, unlinked)
        for step in range(steps):
            linked = np.float32(0)
            for state in range(states):
                cell = np.uint64(first_cell + step * step_stride + state * state_stride)
                found[cell] = chances[step, state]
                linked += chances[step, state]
            counts.unlinked[ids[start + step]] += max(1 - linked, 0)
    return found


@loop_kernel()
def add_agreed(
    counts: np.ndarray, pairs: np.ndarray, by_source: np.ndarray, by_target: np.ndarray
) -> None:
    """Add to each pair's count the chance that its tokens choose each other."""
    for cell in range(len(pairs)):
        counts[np.uint32(pairs[cell])] += by_source[cell] * by_target[cell]


def strong_links(
    block: Block, by_source: np.ndarray, by_target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The number of links of each segment, and the links as four rows of bytes.

    The rows are the source's and the target's position, and then their chances.
    """
    cells = np.flatnonzero(by_source + by_target > _WEAKEST_LINK)
    sizes = np.diff(np.searchsorted(cells, block.cell_offsets))
    within = cells - np.repeat(block.cell_offsets[:-1], sizes)
    positions = np.divmod(within, np.repeat(block.target.sizes, sizes))
    chances = [np.rint(SURE * np.minimum(side[cells], 1)) for side in (by_source, by_target)]
    return sizes, np.array([*positions, *chances]).astype(np.uint8)
