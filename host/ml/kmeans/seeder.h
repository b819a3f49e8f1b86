/* The state of a seeding, and its steps on the device. */
#ifndef HK_ML_KMEANS_SEEDER_H
#define HK_ML_KMEANS_SEEDER_H

#include "ml/kmeans/kernels.h"

extern const hk_family hk_kmeans_weigh_family;
extern const hk_family hk_kmeans_draw_family;
extern const hk_family hk_kmeans_tensor_gains_family;
extern const hk_family hk_kmeans_direct_gains_family;
extern const hk_family hk_kmeans_choose_family;
extern const hk_family hk_kmeans_thin_family;

enum {
    HK_KMEANS_MOST_SLOTS = 1024,
    HK_KMEANS_MOST_STALENESS = 4, /* how far a sample's cost may fall before it is drawn again */
    HK_KMEANS_MOST_CHAIN_STEPS = 1 << 21
};

/* Rows to draw from: all of them, or a sample that was drawn by its `stale_keys`. */
typedef struct hk_kmeans_pool {
    hk_buffer *rows; /* NULL for all */
    hk_buffer *keys; /* to the nearest of the first `known` seeds */
    hk_buffer *stale_keys;
    int64_t known;
    kmeans_masses masses;
    double total; /* of the masses */
} hk_kmeans_pool;

typedef struct hk_seeder {
    hk_kmeans_shard *shard;
    hk_stream *stream;
    uint64_t random;
    int64_t k;
    int64_t count;
    uint32_t *seeds; /* rows */

    hk_buffer *picked; /* some of the seeds */
    hk_buffer *labels;
    hk_buffer *running; /* with the shard's report, the masses that were last weighed */
    hk_buffer *gains;
    hk_buffer *winners;
} hk_seeder;

/* SplitMix64, with another increment than the kernels', so that their sequences do not overlap. */
static inline uint64_t hk_split_mix(uint64_t *state) {
    uint64_t bits = *state += 0xD1B54A32D192ED03;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static inline uint64_t hk_seeder_random(hk_seeder *seeder) { return hk_split_mix(&seeder->random); }

/* The rows of a sample from which k seeds are chosen. */
static inline int64_t hk_kmeans_sample_size(int64_t k) { return hk_max(16384, 32 * k); }

/* A pool of so many rows, whose mass is their key. It has no buffers yet. */
hk_kmeans_pool hk_kmeans_pool_of(int64_t count);
void hk_kmeans_pool_free(hk_kmeans_pool *pool);

/* Waits for the pool's total. */
hk_status hk_seeder_weigh(hk_seeder *seeder, hk_kmeans_pool *pool);

/* Brings the pool's keys up to date with the seeds, and weighs it if `weighs`. */
hk_status hk_seeder_learn(hk_seeder *seeder, hk_kmeans_pool *pool, bool weighs);

/* Replaces `drawn` with draws from the pool, which must be the one last weighed. */
hk_status hk_seeder_draw(hk_seeder *seeder, const hk_kmeans_pool *pool, int64_t count,
                         hk_kmeans_pool *drawn);

/* Adds the seeds that a round wins. `drawn` holds its trials, and then its judges; or for chains,
 * the trials and as `stale_keys` their keys to the first seed. */
hk_status hk_seeder_play(hk_seeder *seeder, const kmeans_round *round, const hk_kmeans_pool *drawn);

/* Makes the seeds the shard's centres. */
hk_status hk_seeder_load(hk_seeder *seeder);

#endif
