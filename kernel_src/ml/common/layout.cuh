/* The records that k-NN and k-means share. This file is both C and CUDA. */
#pragma once

enum { ML_L2, ML_COSINE, ML_DOT, ML_L1 }; /* as hk_metric */

/* What excludes rows. */
enum {
    ML_FILTER_HALF,  /* tensor cores, on a centred and scaled float16 copy */
    ML_FILTER_BYTE,  /* tensor cores, on an int8 copy of 8-bit data */
    ML_FILTER_FLOAT, /* direct differences in float32 */
    ML_FILTER_DOUBLE /* direct differences in float64 */
};

enum { ML_SAMPLE_ROWS = 256 }; /* that the centre and scale come from */

/* Rows are visited in a scattered order, so that each prefix is a fair sample of sorted data. Runs
 * of 2^run_shift rows stay together: run i comes from run i * stride modulo runs. */
typedef struct ml_order {
    unsigned long long reciprocal; /* (2^64 - 1) / runs */
    unsigned runs;
    unsigned stride;
    unsigned run_shift;
} ml_order;

typedef struct ml_problem {
    ml_order order;
    unsigned rows;
    unsigned features;
    unsigned pitch; /* bytes in a packed row */
    unsigned lanes; /* that share a row in float64 sums; it depends on `features` alone */
    int metric;
    int filter;
} ml_problem;

/* What packing learned about the data. Zeroed before. */
typedef struct ml_frame {
    double spread;      /* the sample's largest distance from the centre, in any one feature */
    double bulk_spread; /* the same without outliers; 0 if it was not found */
    float max_norm;     /* of a packed row */
    float max_error;    /* the norm of what rounding changed in a packed row */
} ml_frame;
