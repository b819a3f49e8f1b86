/* The records that the k-means kernels and their host code share. This file is both C and CUDA. */
#pragma once

#include "ml/common/layout.cuh"

enum {
    KMEANS_TILE_MULTIPLE = 256,  /* every tile's count of centres divides this */
    KMEANS_JUDGE_MULTIPLE = 128, /* and of judges, this */
    KMEANS_STRIP = 16,           /* neighbouring centres, which leaders.cuh ranks as one */
    KMEANS_MOST_STRIP_BITS = 12,
    KMEANS_PARTS = 4,
    KMEANS_MOST_PARTIALS = 1024,
    KMEANS_DECIDING_BLOCKS = 4, /* on one multiprocessor */
    KMEANS_MOVE_THREADS = 512,
    KMEANS_MOST_MOVE_BITS = 12, /* a block moves at most 2^12 rows */
    KMEANS_SURVEY_THREADS = 512,
    KMEANS_PRUNE_ROWS = 2048,  /* for a block of 256 threads */
    KMEANS_MOST_CHUNKS = 256,  /* of the masses that rows are drawn by */
    KMEANS_MOST_JUDGES = 1024, /* for one block */
    KMEANS_NO_PLACES = -2000   /* both ends of the range of a feature that is all zero */
};

/* In place of a row's error. */
enum {
    KMEANS_ROW_ABSENT = -1, /* it takes no part */
    KMEANS_ROW_ZERO = -2    /* under cosine, all centres tie */
};

typedef struct kmeans_row {
    float square; /* the packed row's squared norm */
    float error;  /* at least the norm of what packing changed */
} kmeans_row;

typedef struct kmeans_centre {
    double noise; /* a key up to this may be the rounding of a mean of equal rows */
    float square; /* of the packed centre */
    float drift; /* at least how far it moved since the last assignment; 0 only if no bit changed */
} kmeans_centre;

/* What a filter takes. Only the report has the lengths of pruning's lists. */
enum {
    KMEANS_ALL_ROWS,
    KMEANS_ACTIVE_ROWS,
    KMEANS_STILL_ROWS /* against the centres that moved; those that one may win become active */
};

/* Some rows against the centres. A position is a place in the list of rows, or a row if there is no
 * list. */
typedef struct kmeans_search {
    unsigned long long most_crowding; /* above it, the open rows are left undecided */
    unsigned count;                   /* of positions */
    unsigned k;
    unsigned strip_bits; /* the low bits of a score that give way to its strip's number */
    unsigned scope;
    unsigned by_position; /* labels are by position, and none of the rows' state is touched */
} kmeans_search;

/* A row that the filter left between several centres. leaders.cuh reads and writes the parts. */
typedef struct kmeans_open_row {
    unsigned position;
    unsigned parts[KMEANS_PARTS];
} kmeans_open_row;

/* Sums in fixed point: copies x k x words x (features + 1). Blocks add to different copies. */
typedef struct kmeans_table {
    unsigned k;
    unsigned words;
    unsigned digit_bits; /* a word is worth 2^digit_bits of the next */
    unsigned copies;
} kmeans_table;

/* One block's share of one feature. */
typedef struct kmeans_column {
    double sum; /* of the differences from the frame's centre, and of their squares */
    double square;
    int highest; /* the exponent fields of the largest and smallest terms that are not zero */
    int lowest;
} kmeans_column;

typedef struct kmeans_totals {
    double inertia;
    double distance;
    double weight;
} kmeans_totals;

/* Zeroed before, so what must be least is kept as its complement. */
typedef struct kmeans_counts {
    unsigned long long crowding; /* candidates of the crowded rows */
    unsigned bad_row;
    unsigned bad_weight;
    unsigned bad_centre;
    unsigned present;        /* rows that take part */
    unsigned highest_weight; /* exponent fields, as in kmeans_column */
    unsigned lowest_weight;
    unsigned has_twins;
    unsigned moved; /* centres */
    unsigned gathered;
    unsigned active;  /* rows that pruning kept */
    unsigned still;   /* rows that it kept, but whose centre stayed */
    unsigned open;    /* listed from the front */
    unsigned crowded; /* open rows with many candidates, listed from the back */
    unsigned changed;
    unsigned empty;
    unsigned halts;   /* the host must step in before the next iteration */
    unsigned is_idle; /* this iteration was queued behind one that halted, so it does nothing */
    float max_norm;   /* over the packed centres */
    float max_error;
    float max_drift;
    float key_error; /* a packed distance that covers the rounding of the float64 keys */
} kmeans_counts;

/* What makes an iteration halt, besides a bad centre. */
typedef struct kmeans_watch {
    unsigned long long most_crowding;
    long long most_changed; /* labels, for it to have converged */
    long long relocates;    /* any empty cluster */
} kmeans_watch;

/* What the host reads after each step. It adds up the blocks' partial sums, in a fixed order. */
typedef struct kmeans_report {
    kmeans_counts counts;
    union {
        double sums[KMEANS_MOST_PARTIALS];
        kmeans_totals totals[KMEANS_MOST_PARTIALS];
    } partial;
} kmeans_report;

/* What the measuring kernel stores for each position. */
enum { KMEANS_STORE_DISTANCE, KMEANS_STORE_KEY, KMEANS_STORE_LEAST_KEY };

/* A row's mass is its weight times (slope * key + floor). */
typedef struct kmeans_masses {
    double slope;
    double floor;
    unsigned count;
    unsigned chunk; /* positions that one block adds up */
} kmeans_masses;

/* One round of seeding: each slot picks one of its trials. */
typedef struct kmeans_round {
    unsigned long long random;
    double own_share; /* greedy: a trial's gain on itself, for each unit of weight times key */
    double slope;     /* AFK-MC2: the proposal, as in kmeans_masses */
    double floor;
    unsigned slots;
    unsigned trials;
    unsigned judges; /* greedy: the draws after the trials, on which the gains are measured */
} kmeans_round;

enum { KMEANS_GAIN_UNIT = 1024 }; /* gains are added as integers, so in any order */

typedef struct kmeans_winner {
    double key;
    unsigned row;
    unsigned is_kept;
} kmeans_winner;
