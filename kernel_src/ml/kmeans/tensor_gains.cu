// Finds the gains of a round's trials on the tensor cores. A block takes one tile of trials, and
// `judges_each` of the judges, which come in whole tiles.
//
// Macros: the tile's shape; BLOCKS, how many must fit on a multiprocessor.
#include "ml/kmeans/gains.cuh"
#include "ml/kmeans/tile.cuh"

using namespace hk;

struct Judges {
    u32 rows[KMEANS_MOST_JUDGES];
    float squares[KMEANS_MOST_JUDGES];
    float inverse_costs[KMEANS_MOST_JUDGES];
};

struct TrialsAndJudges {
    static constexpr bool has_biases = false;
    const u8 *packed;
    const u32 *trials, *judges;
    u32 row_bytes;
    int tiles;

    __device__ const u8 *a(u32 row, u32 byte) const {
        return packed + byte + u64(trials[row]) * row_bytes;
    }
    __device__ const u8 *b(int tile, u32 row, u32 byte) const {
        return packed + byte + u64(judges[tile * Shape::rows_b + row]) * row_bytes;
    }
};

class AddGains {
    const Judges &judges;
    u32 rows[2 * Shape::fragments_a];
    float squares[2 * Shape::fragments_a], gains[2 * Shape::fragments_a] = {};

  public:
    static constexpr bool is_long = true;

    __device__ AddGains(const Judges &judges, const u32 *trials, const kmeans_row *records)
        : judges(judges) {
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
            rows[i] = trials[Shape::row_a(i / 2, i % 2)];
            squares[i] = records[rows[i]].square;
        }
    }

    __device__ void finish(int tile, const Shape::Sums &sums) {
#pragma unroll
        for (int j = 0; j < 2 * Shape::fragments_b; j++) {
            const u32 judge = tile * Shape::rows_b + Shape::row_b(j / 2, j % 2);
#pragma unroll
            for (int i = 0; i < 2 * Shape::fragments_a; i++) {
                const float product = sums[i / 2][j / 2][i % 2 * 2 + j % 2];
                gains[i] += share_saved(fmaf(-2, product, squares[i] + judges.squares[judge]),
                                        judges.inverse_costs[judge], rows[i] == judges.rows[judge]);
            }
        }
    }

    __device__ void add_to(u32 *totals, u32 count) const {
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
            const float gain = LaneGroup{4}.sum(gains[i]);
            const u32 trial = Shape::row_a(i / 2, i % 2);
            if (threadIdx.x % 4 == 0 && trial < count) add_gain(totals + trial, gain);
        }
    }
};

__global__ void __launch_bounds__(Shape::threads, BLOCKS)
    kmeans_tensor_gains(ml_problem problem, kmeans_round round, u32 judges_each,
                        const u32 *drawn_rows, const double *drawn_keys, const void *packed,
                        const kmeans_row *records, const ml_frame *frame, u32 *gains) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    __shared__ u32 trial_rows[Shape::rows_a];
    __shared__ Judges judges;
    const u32 trials = round.slots * round.trials, trial_tiles = (trials - 1) / Shape::rows_a + 1;
    const u32 first_trial = blockIdx.x % trial_tiles * Shape::rows_a;
    const u32 first_judge = blockIdx.x / trial_tiles * judges_each;
    const u32 judge_count = min(judges_each, round.judges - first_judge);

    for (u32 i = threadIdx.x; i < judge_count; i += Shape::threads) {
        const u32 draw = trials + first_judge + i, row = drawn_rows[draw];
        judges.rows[i] = row;
        judges.squares[i] = records[row].square;
        judges.inverse_costs[i] = inverse_cost(problem, frame_scale(*frame), drawn_keys[draw]);
    }
    list_tile(trial_rows, drawn_rows, first_trial, trials);
    const TrialsAndJudges loader{static_cast<const u8 *>(packed), trial_rows, judges.rows,
                                 problem.pitch, int(judge_count / Shape::rows_b)};
    AddGains epilogue(judges, trial_rows, records);
    multiply_by_warps<Shape>(loader, epilogue, shared);
    epilogue.add_to(gains + first_trial, trials - first_trial);
}
