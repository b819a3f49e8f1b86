/* Chooses the starting centres. Seeds come in rounds that each nearly double their number, so the
 * rows are read a few times, not k times. docs/kmeans.md describes the methods. */
#include <math.h>
#include <stdlib.h>

#include "ml/kmeans/seeder.h"

enum { LEAST_SLOTS = 4, JUDGES_FOR_A_SEED = 16, LEAST_JUDGES = 2048, MOST_JUDGES = 1 << 20 };

static const double LEAST_TOTAL = 1e-290; /* of masses that can be drawn by */

static int64_t plan_slots(const hk_seeder *seeder) {
    int64_t with_spares = 2 * (seeder->k - seeder->count);
    return hk_min(HK_KMEANS_MOST_SLOTS, hk_min(with_spares, hk_max(LEAST_SLOTS, seeder->count)));
}

/* Gives the rows that are seeds no mass. */
static hk_status leave_out_seeds(hk_seeder *seeder, hk_kmeans_pool *all) {
    hk_status status = HK_OK;
    const size_t size = all->masses.count * sizeof(double);
    double *is_seed = calloc(1, size);
    HK_REQUIRE_MEMORY(is_seed);
    for (int64_t i = 0; i < seeder->count; i++) is_seed[seeder->seeds[i]] = 1;
    all->masses.slope = -1;
    HK_TRY(hk_kmeans_reserve(seeder->stream, 1, size, &all->keys));
    HK_TRY(hk_buffer_upload(seeder->stream, all->keys, 0, is_seed, size));
    HK_TRY(hk_seeder_weigh(seeder, all));
done:
    free(is_seed);
    return status;
}

/* Draws different rows by their weights, until there are `wanted` seeds. Only if too few rows have
 * weight are some repeated. */
static hk_status add_at_random(hk_seeder *seeder, int64_t wanted, double *total_weight) {
    hk_status status = HK_OK;
    const int64_t draws = 2 * wanted;
    hk_kmeans_pool all = hk_kmeans_pool_of(seeder->shard->problem.rows), drawn = {0};
    uint8_t *taken = calloc(all.masses.count / 8 + 1, 1);
    uint32_t *rows = calloc((size_t)draws, sizeof *rows);
    HK_REQUIRE_MEMORY(taken && rows);
    for (int64_t i = 0; i < seeder->count; i++)
        taken[seeder->seeds[i] / 8] |= 1 << seeder->seeds[i] % 8;
    all.masses.floor = 1;
    HK_TRY(hk_seeder_weigh(seeder, &all));
    *total_weight = all.total;
    HK_REQUIRE(all.total >= LEAST_TOTAL, HK_ERROR_VALUE,
               "the weights add up to less than 1e-290: scale them up");

    while (all.total >= LEAST_TOTAL && seeder->count < wanted) {
        HK_TRY(hk_seeder_draw(seeder, &all, draws, &drawn));
        HK_TRY(hk_buffer_download(seeder->stream, drawn.rows, 0, (uint64_t)draws * sizeof *rows,
                                  rows));
        for (int64_t i = 0; i < draws && seeder->count < wanted; i++) {
            if (taken[rows[i] / 8] >> rows[i] % 8 & 1) continue;
            taken[rows[i] / 8] |= 1 << rows[i] % 8;
            seeder->seeds[seeder->count++] = rows[i];
        }
        if (seeder->count < wanted) HK_TRY(leave_out_seeds(seeder, &all));
    }
    while (seeder->count < wanted) seeder->seeds[seeder->count++] = seeder->seeds[0];
done:
    hk_kmeans_pool_free(&all);
    hk_kmeans_pool_free(&drawn);
    free(taken);
    free(rows);
    return status;
}

/* Draws from the pool, and keeps the keys that the rows were drawn by. */
static hk_status draw_sample(hk_seeder *seeder, const hk_kmeans_pool *pool, int64_t count,
                             hk_kmeans_pool *sample) {
    hk_status status = HK_OK;
    HK_TRY(hk_seeder_draw(seeder, pool, count, sample));
    HK_TRY(hk_ml_allocate(seeder->stream, count, sizeof(double), &sample->stale_keys));
    HK_TRY(hk_buffer_copy(seeder->stream, sample->stale_keys, 0, sample->keys, 0,
                          (uint64_t)count * sizeof(double)));
done:
    return status;
}

/* `cost` is that of all the rows, which the pool stands for. */
static hk_status play_greedy_round(hk_seeder *seeder, const hk_kmeans_pool *pool, double cost) {
    hk_status status = HK_OK;
    hk_kmeans_pool drawn = {0};
    const int64_t slots = plan_slots(seeder), trials = 2 + (int64_t)log((double)seeder->k);
    int64_t judges = hk_max(LEAST_JUDGES, JUDGES_FOR_A_SEED * (seeder->count + slots));
    judges = hk_round_up(hk_min(judges, hk_min(MOST_JUDGES, 2 * (int64_t)pool->masses.count)),
                         KMEANS_JUDGE_MULTIPLE);
    const kmeans_round round = {.own_share = (double)judges / cost,
                                .slots = (unsigned)slots,
                                .trials = (unsigned)trials,
                                .judges = (unsigned)judges};
    HK_TRY(hk_seeder_draw(seeder, pool, slots * trials + judges, &drawn));
    HK_TRY(hk_seeder_play(seeder, &round, &drawn));
done:
    hk_kmeans_pool_free(&drawn);
    return status;
}

/* A row's cost only falls, so a sample that was drawn by cost serves until the total has fallen
 * far. */
static hk_status add_from_sample(hk_seeder *seeder, const hk_kmeans_pool *all, int64_t size) {
    hk_status status = HK_OK;
    hk_kmeans_pool sample = {0};
    HK_TRY(draw_sample(seeder, all, size, &sample));
    HK_TRY(hk_seeder_weigh(seeder, &sample));
    while (sample.total * HK_KMEANS_MOST_STALENESS > (double)size) {
        HK_TRY(play_greedy_round(seeder, &sample, all->total * (sample.total / (double)size)));
        if (seeder->count == seeder->k) break;
        HK_TRY(hk_seeder_learn(seeder, &sample, true));
    }
done:
    hk_kmeans_pool_free(&sample);
    return status;
}

/* This and the next stop early if every row is a seed or equal to one. */
static hk_status add_greedily(hk_seeder *seeder, hk_kmeans_pool *all) {
    hk_status status = HK_OK;
    const int64_t sample_size = hk_kmeans_sample_size(seeder->k);
    while (seeder->count < seeder->k) {
        HK_TRY(hk_seeder_learn(seeder, all, true));
        if (all->total < LEAST_TOTAL) break;
        HK_TRY(all->masses.count > 2 * sample_size ? add_from_sample(seeder, all, sample_size)
                                                   : play_greedy_round(seeder, all, all->total));
    }
done:
    return status;
}

static hk_status add_by_chains(hk_seeder *seeder, hk_kmeans_pool *all, int64_t length,
                               double total_weight) {
    hk_status status = HK_OK;
    hk_kmeans_pool steps = {0};
    HK_TRY(hk_seeder_learn(seeder, all, true));
    if (all->total < LEAST_TOTAL) goto done;
    /* Half by the cost under the first seed, and half by weight. */
    all->masses.slope = 1 / all->total;
    all->masses.floor = 1 / total_weight;
    for (int64_t before = 0; before < seeder->count && seeder->count < seeder->k;) {
        before = seeder->count;
        const int64_t slots = hk_min(plan_slots(seeder), HK_KMEANS_MOST_CHAIN_STEPS / length);
        const kmeans_round round = {.random = hk_seeder_random(seeder),
                                    .slope = all->masses.slope,
                                    .floor = all->masses.floor,
                                    .slots = (unsigned)slots,
                                    .trials = (unsigned)length};
        HK_TRY(hk_seeder_weigh(seeder, all));
        HK_TRY(draw_sample(seeder, all, slots * length, &steps));
        if (steps.known < seeder->count) HK_TRY(hk_seeder_learn(seeder, &steps, false));
        HK_TRY(hk_seeder_play(seeder, &round, &steps));
    }
done:
    hk_kmeans_pool_free(&steps);
    return status;
}

hk_status hk_kmeans_seed(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                         const hk_kmeans_options *options, int64_t run, hk_array **centres) {
    hk_status status = HK_OK;
    hk_seeder seeder = {.shard = shard, .stream = stream, .random = options->seed, .k = k};
    hk_kmeans_pool all = hk_kmeans_pool_of(shard->problem.rows);
    const int64_t shape[] = {k, shard->problem.features};
    double total_weight = 0;
    seeder.random = hk_seeder_random(&seeder) + (uint64_t)run;
    seeder.seeds = calloc((size_t)k, sizeof *seeder.seeds);
    HK_REQUIRE_MEMORY(seeder.seeds);
    shard->centres.most = k;

    if (options->init != HK_KMEANS_RANDOM && k > 1) {
        HK_TRY(add_at_random(&seeder, 1, &total_weight));
        HK_TRY(options->init == HK_KMEANS_PLUS_PLUS
                   ? add_greedily(&seeder, &all)
                   : add_by_chains(&seeder, &all, options->chain_length, total_weight));
    }
    if (seeder.count < k) HK_TRY(add_at_random(&seeder, k, &total_weight));
    shard->carelessness = (hk_backoff){0}; /* rows tie between seeds far more than between means */
    HK_TRY(hk_seeder_load(&seeder));
    HK_TRY(hk_kmeans_copy_out(stream, shard->centres.exact, HK_FLOAT64, 2, shape, centres));
done:
    hk_kmeans_pool_free(&all);
    hk_buffer_release(seeder.picked);
    hk_buffer_release(seeder.labels);
    hk_buffer_release(seeder.running);
    hk_buffer_release(seeder.gains);
    hk_buffer_release(seeder.winners);
    free(seeder.seeds);
    return status;
}
