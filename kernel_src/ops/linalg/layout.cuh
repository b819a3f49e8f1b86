/* The records that the linear algebra kernels share with the host. This file is both C and CUDA. */
#pragma once

enum {
    LINALG_BATCH_AXES = 4,
    LINALG_MAPPED_BATCH_AXES = 2, /* that a factor's tensor map has */
    LINALG_THREADS = 256,         /* in a block, unless a tile or a panel decides */
    LINALG_TRIANGLE = 32          /* the most rows, and columns, that a team substitutes */
};

/* The axes that matrices are stacked along, fastest first. */
typedef struct linalg_batch {
    long long count;
    long long rank;
    long long extents[LINALG_BATCH_AXES];
} linalg_batch;

/* Where a stack of matrices lies in its buffer, in bytes. */
typedef struct linalg_matrix {
    long long first;
    long long row_step;
    long long column_step;
    long long batch_steps[LINALG_BATCH_AXES];
} linalg_matrix;

/* What a product's kernel does with its sums. */
enum {
    LINALG_PLAIN,  /* rounds them to the dtype */
    LINALG_SCALED, /* first makes them alpha * sum + beta * addend */
    LINALG_PARTIAL /* stores them unrounded */
};

/* The bits that say how the tiled kernel reads the factors. */
enum {
    LINALG_A_ALONG_DEPTH = 1, /* its elements lie closest along the depth */
    LINALG_B_ALONG_DEPTH = 2,
    LINALG_IN_RUNS = 4 /* along those axes, both lie in whole, aligned runs of 16 bytes */
};

/* Starts with a number of the type that sums are kept in. */
typedef struct linalg_scalar {
    unsigned long long words[2];
} linalg_scalar;

/* c = a times b transposed: a is rows x depth, and b is columns x depth. Each of `splits` parts of
 * the depth has a c of its own. */
typedef struct linalg_product {
    linalg_batch batch;
    linalg_matrix a, b, c, addend;
    long long rows, columns, depth;
    long long splits, split_depth, split_step;
    linalg_scalar alpha, beta;
    long long has_aligned_rows; /* c's are contiguous, and start at multiples of 16 bytes */
} linalg_product;

/* The threads that share one item of work: a power of two of them. */
typedef struct linalg_team {
    unsigned size;
    unsigned is_interleaved; /* neighbouring threads take neighbouring items instead */
} linalg_team;
