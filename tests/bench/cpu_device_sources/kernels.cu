// The kernels of cpu_device.py.

__global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

constexpr int TILE = 64, DEPTH = 32, THREADS = 128;
constexpr int ROW_CHUNKS = DEPTH / 8; // of 16 bytes

using Tile = uint4[TILE][ROW_CHUNKS];

__device__ void load_tile(Tile &tile, const uint4 *matrix, int first_row, int k, int n) {
    for (int i = threadIdx.x; i < TILE * ROW_CHUNKS; i += THREADS) {
        int row = i / ROW_CHUNKS, chunk = i % ROW_CHUNKS;
        tile[row][chunk] = matrix[((first_row + row) * n + k) / 8 + chunk];
    }
}

// Four 8 x 8 pieces: the upper and lower halves of 16 rows, at one chunk and then at the next.
__device__ void load_pieces(unsigned (&pieces)[4], const Tile &tile, int first_row, int chunk) {
    int lane = threadIdx.x % 32;
    unsigned address = __cvta_generic_to_shared(&tile[first_row + lane % 16][chunk + lane / 16]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])
                 : "r"(address));
}

__device__ void multiply_add(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// c = a @ b.T for n x n matrices of float16. Each of a block's four warps makes 32 x 32 of c.
__global__ void matmul(const void *a, const void *b, float *c, int n) {
    __shared__ Tile a_tile, b_tile;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int warp_row = warp / 2 * 32, warp_column = warp % 2 * 32;
    float sums[2][4][4] = {};
    for (int k = 0; k < n; k += DEPTH) {
        load_tile(a_tile, (const uint4 *)a, blockIdx.y * TILE, k, n);
        load_tile(b_tile, (const uint4 *)b, blockIdx.x * TILE, k, n);
        __syncthreads();
        for (int chunk = 0; chunk < ROW_CHUNKS; chunk += 2) {
            unsigned left[2][4], right[2][4];
            for (int i = 0; i < 2; i++) {
                load_pieces(left[i], a_tile, warp_row + 16 * i, chunk);
                load_pieces(right[i], b_tile, warp_column + 16 * i, chunk);
            }
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 4; j++)
                    multiply_add(sums[i][j], left[i], right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
        }
        __syncthreads();
    }
    int row = blockIdx.y * TILE + warp_row + lane / 4;
    int column = blockIdx.x * TILE + warp_column + lane % 4 * 2;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
            for (int e = 0; e < 4; e++)
                c[(row + 16 * i + e / 2 * 8) * n + column + 8 * j + e % 2] = sums[i][j][e];
}
