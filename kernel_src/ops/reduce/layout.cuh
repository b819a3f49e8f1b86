/* What the host tells the kernels that reduce, scan and normalise. This file is both C and CUDA.
 *
 * A line is the elements that go into one result of a reduction, or along the axis of a scan. A
 * chunk is the neighbouring elements that one thread loads at once. */
#pragma once

enum {
    REDUCE_THREADS = 256,
    REDUCE_LOADS = 4, /* chunks that a thread has in flight */
    SCAN_THREADS = 256,
    SCAN_MAX_SLOTS = 16 * 32, /* levels of the look-back, times the lines of a block */
    SOFTMAX_MAX_THREADS = 1024
};

/* The threads that share a line, as logarithms: some lanes in each of some neighbouring warps. */
typedef struct reduce_team {
    unsigned lane_bits;
    unsigned warp_bits;
    unsigned spacing_bits; /* 0, or 5 - lane_bits where neighbouring lanes take different lines */
} reduce_team;

/* Block b takes part b / groups of the lines in group b % groups. */
typedef struct reduce_grid {
    long long lines;
    long long length; /* of a line, in elements */
    unsigned groups;
    unsigned parts;
    reduce_team team;
} reduce_grid;

typedef struct reduce_job {
    reduce_grid grid;
    long long part_length; /* in chunks, or in partial results when those are merged */
    double count;          /* of the elements in a line */
    double parameter;      /* a norm's order, or a variance's correction */
} reduce_job;

typedef struct scan_job {
    reduce_grid grid;
    long long output_length; /* one more than the line's, if an exclusive scan ends in the total */
    unsigned radix_bits;     /* of the look-back */
    unsigned levels;
} scan_job;
