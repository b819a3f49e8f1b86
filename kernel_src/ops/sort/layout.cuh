/* What the sorting kernels and their host code share. This file is both C and CUDA. */
#pragma once

enum {
    SORT_RADIX = 256,   /* a digit is one byte */
    SORT_THREADS = 256, /* of the kernels with a fixed block; a sweep needs one for each digit */
    SORT_RUN_TILE = 8 * SORT_THREADS, /* elements that a block looks for runs in */
    SORT_GROUP = 4,                   /* neighbours that a thread of top_k reads at once */
    SORT_LIST_PER_THREAD = 2 * SORT_GROUP,
    SORT_WINNERS_TILE = 32 * SORT_THREADS,
    SORT_MOST_RANKS = 3,
    SORT_SEARCH_BYTES = 48
};

/* Rows that are cut into pieces, one for each block. */
typedef struct sort_pieces {
    unsigned long long row_length;
    unsigned long long length; /* of all but a row's last */
    unsigned long long per_row;
} sort_pieces;

/* Places in a sorted row. */
typedef struct sort_ranks {
    unsigned long long count;
    unsigned long long at[SORT_MOST_RANKS];
} sort_ranks;

/* What a binary search gives. */
enum { SORT_FIND_LEFT, SORT_FIND_RIGHT, SORT_FIND_PRESENT, SORT_FIND_ABSENT };
