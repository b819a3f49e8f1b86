// The constants that the host and the indexing kernels share. This file is C and C++.
#pragma once

enum { INDEX_THREADS = 256 };

// The units that a thread of `move` has in flight.
enum { MOVED_PER_THREAD = 4 };

enum { MOVE_GATHER, MOVE_SCATTER, MOVE_ADD };

// The elements of a mask that one block takes: a word of bits for each thread.
enum { MASK_TILE = 32 * INDEX_THREADS };

// The 32-bit words that a thread of `compact` has in flight.
enum { COMPACTED_WORDS_PER_THREAD = 12 };

// `sum_runs` adds up to this many equal keys in one piece.
enum { RUN_PIECE = 32 };
