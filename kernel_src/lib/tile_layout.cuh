/* What the tensor-core main loops and their host code share. This file is both C and CUDA. */
#pragma once

/* The bits of a tile's mode. */
enum {
    TILE_RESIDENT = 1,  /* a job's rows of A are loaded once, and stay */
    TILE_BY_GROUPS = 2, /* the loop of group_loop.cuh, which needs sm_90a */
    TILE_A_ACROSS = 4,  /* for that loop: neighbouring elements belong to neighbouring rows */
    TILE_B_ACROSS = 8
};

enum {
    TILE_GROUP_THREADS = 128,
    TILE_ACROSS_SIDE = 64 /* rows that lie across come in squares of this many 16-bit elements */
};
