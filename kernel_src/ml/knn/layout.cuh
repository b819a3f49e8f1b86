/* The records that the k-NN kernels and their host code share. This file is both C and CUDA. */
#pragma once

#include "ml/common/layout.cuh"

enum {
    KNN_TILE_MULTIPLE = 256, /* every tile's height divides this */
    KNN_STRIP_FRAGMENTS = 8, /* whose scores the tensor filter queues together */
    KNN_MOST_RUN_SHIFT = 5,  /* of the direct filter's order */
    KNN_DIRECT_ROWS = 4,     /* that a group of lanes takes at once in the direct filter */
    KNN_PENDING_PER_THREAD = 4,
    KNN_NO_LEADER = 0x7FFFFFFF
};

/* Some queries, against the positions [begin, end) of the order. */
typedef struct knn_round {
    unsigned first_query; /* in the list of picked queries, or in the array if there is no list */
    unsigned queries;
    unsigned begin;
    unsigned end;
    unsigned capacity; /* of each query's list of candidates */
    unsigned k;
    unsigned is_last;
    unsigned is_self_join;
} knn_round;

enum {
    KNN_QUERY_OPEN,
    KNN_QUERY_ZERO,    /* all rows tie, so the first k win */
    KNN_QUERY_DEFERRED /* this pass cannot narrow it down; a later one will */
};

typedef struct knn_query {
    double threshold; /* a row that scores less is no neighbour */
    double norm;      /* of the query as given; cosine and dot only */
    double scale;     /* dot: what the packed query was multiplied by */
    double offset;    /* dot: its product with the centre, and that sum without signs */
    double offset_magnitude;
    double packed_square; /* the packed query's squared norm */
    float packed_error;
    unsigned candidates; /* found in this round; more than the capacity if some were lost */
    unsigned found;      /* neighbours so far, up to k */
    unsigned state;
} knn_query;

typedef struct knn_candidate {
    unsigned rank; /* the leading bits of its score, in an order that integers share */
    unsigned position;
} knn_candidate;

/* What the host reads after a search. Zeroed before, so a bad row is kept as its complement. */
typedef struct knn_report {
    unsigned bad_row;
    unsigned bad_query;
    unsigned deferred;
    unsigned has_overflow; /* among the reasons for deferring */
    unsigned hidden;       /* rows */
} knn_report;

/* A neighbour among all the rows of a dataset. */
typedef struct knn_entry {
    double key;
    long long position;
} knn_entry;
