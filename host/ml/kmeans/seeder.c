#include "ml/kmeans/seeder.h"

const hk_family hk_kmeans_weigh_family = {"ml/kmeans/weigh.cu", "kmeans_weigh", {0}};
const hk_family hk_kmeans_draw_family = {"ml/kmeans/draw.cu", "kmeans_draw", {0}};
const hk_family hk_kmeans_tensor_gains_family = {"ml/kmeans/tensor_gains.cu", "kmeans_tensor_gains",
                                                 HK_KMEANS_TILE_MACROS};
const hk_family hk_kmeans_direct_gains_family = {
    "ml/kmeans/direct_gains.cu", "kmeans_direct_gains", {"FEW_FEATURES"}};
const hk_family hk_kmeans_choose_family = {"ml/kmeans/choose.cu", "kmeans_choose", {0}};
const hk_family hk_kmeans_thin_family = {"ml/kmeans/thin.cu", "kmeans_thin", {"DATA", "METRIC"}};

enum { WEIGH_THREADS = 512, CHOOSE_THREADS = 64, GAINS_THREADS = 128, THIN_THREADS = 256 };

static const hk_variant only_variant = {{0}};

hk_kmeans_pool hk_kmeans_pool_of(int64_t count) {
    int64_t chunk = hk_kmeans_plan_chunk(count, WEIGH_THREADS, KMEANS_MOST_CHUNKS);
    return (hk_kmeans_pool){
        .masses = {.slope = 1, .count = (unsigned)count, .chunk = (unsigned)chunk}};
}

void hk_kmeans_pool_free(hk_kmeans_pool *pool) {
    hk_buffer_release(pool->rows);
    hk_buffer_release(pool->keys);
    hk_buffer_release(pool->stale_keys);
    *pool = (hk_kmeans_pool){0};
}

static int64_t chunks_of(const hk_kmeans_pool *pool) {
    return hk_ceil_div(pool->masses.count, pool->masses.chunk);
}

static hk_status queue_weighing(hk_seeder *seeder, const hk_kmeans_pool *pool) {
    const hk_kmeans_shard *shard = seeder->shard;
    hk_status status =
        hk_kmeans_reserve(seeder->stream, pool->masses.count, sizeof(double), &seeder->running);
    if (status != HK_OK) return status;
    return hk_builtin_launch(seeder->stream, &hk_kmeans_weigh_family, only_variant,
                             (hk_geometry){chunks_of(pool), WEIGH_THREADS, 0},
                             HK_ARGS(HK_BY_VALUE(pool->masses),
                                     hk_untyped(pool->rows ? NULL : shard->records),
                                     hk_optional(pool->rows ? NULL : shard->weights),
                                     hk_untyped(pool->keys), hk_untyped(pool->stale_keys),
                                     hk_untyped(seeder->running), hk_untyped(shard->report)));
}

hk_status hk_seeder_weigh(hk_seeder *seeder, hk_kmeans_pool *pool) {
    hk_status status = HK_OK;
    kmeans_report report;
    HK_TRY(queue_weighing(seeder, pool));
    HK_TRY(hk_kmeans_read_report(seeder->stream, seeder->shard->report,
                                 (size_t)chunks_of(pool) * sizeof(double), &report));
    pool->total = hk_kmeans_add_partials(&report, chunks_of(pool));
done:
    return status;
}

/* A job whose centres are the seeds from `first` on. */
static hk_status pick_seeds(hk_seeder *seeder, int64_t first, hk_kmeans_job *job) {
    hk_status status = HK_OK;
    HK_TRY(hk_kmeans_reserve(seeder->stream, seeder->k, sizeof(uint32_t), &seeder->picked));
    *job = (hk_kmeans_job){
        .source = seeder->shard->data, .picked = seeder->picked, .k = seeder->count - first};
    HK_TRY(hk_buffer_upload(seeder->stream, seeder->picked, 0, seeder->seeds + first,
                            (uint64_t)job->k * sizeof(uint32_t)));
done:
    return status;
}

hk_status hk_seeder_load(hk_seeder *seeder) {
    hk_kmeans_job job;
    hk_status status = pick_seeds(seeder, 0, &job);
    return status == HK_OK ? hk_kmeans_load_centres(seeder->shard, seeder->stream, &job) : status;
}

typedef struct lesson {
    hk_seeder *seeder;
    const hk_kmeans_pool *pool;
    hk_buffer *labels;
    bool weighs;
} lesson;

static hk_status queue_keys(void *context) {
    const lesson *work = context;
    const hk_kmeans_pool *pool = work->pool;
    hk_status status =
        hk_kmeans_launch_measure(work->seeder->shard, work->seeder->stream,
                                 pool->known ? KMEANS_STORE_LEAST_KEY : KMEANS_STORE_KEY,
                                 pool->rows, pool->masses.count, work->labels, pool->keys);
    return status == HK_OK && work->weighs ? queue_weighing(work->seeder, pool) : status;
}

hk_status hk_seeder_learn(hk_seeder *seeder, hk_kmeans_pool *pool, bool weighs) {
    hk_status status = HK_OK;
    lesson work = {seeder, pool, NULL, weighs};
    hk_kmeans_job job;
    kmeans_report report;
    const int64_t partials = weighs ? chunks_of(pool) : 0;
    HK_TRY(hk_kmeans_reserve(seeder->stream, pool->masses.count, sizeof(double), &pool->keys));
    HK_TRY(pick_seeds(seeder, pool->known, &job));
    job.partial_bytes = (size_t)partials * sizeof(double);
    if (job.k == 1) { /* there is nothing to search */
        HK_TRY(hk_kmeans_load_centres(seeder->shard, seeder->stream, &job));
        HK_TRY(queue_keys(&work));
        HK_TRY(hk_kmeans_read_report(seeder->stream, seeder->shard->report, job.partial_bytes,
                                     &report));
    } else {
        HK_TRY(hk_kmeans_reserve(seeder->stream, pool->masses.count, sizeof(int32_t),
                                 &seeder->labels));
        job.labels = work.labels = seeder->labels;
        job.list = pool->rows;
        job.count = pool->masses.count;
        job.follow_up = queue_keys;
        job.context = &work;
        HK_TRY(hk_kmeans_run(seeder->shard, seeder->stream, &job, &report));
    }
    pool->known = seeder->count;
    pool->total = hk_kmeans_add_partials(&report, partials);
done:
    return status;
}

hk_status hk_seeder_draw(hk_seeder *seeder, const hk_kmeans_pool *pool, int64_t count,
                         hk_kmeans_pool *drawn) {
    hk_status status = HK_OK;
    hk_geometry geometry = {hk_ceil_div(count, KMEANS_MOST_CHUNKS), KMEANS_MOST_CHUNKS, 0};
    hk_kmeans_pool_free(drawn);
    *drawn = hk_kmeans_pool_of(count);
    drawn->known = pool->known;
    HK_TRY(hk_ml_allocate(seeder->stream, count, sizeof(uint32_t), &drawn->rows));
    if (pool->keys) HK_TRY(hk_ml_allocate(seeder->stream, count, sizeof(double), &drawn->keys));
    const uint64_t random = hk_seeder_random(seeder);
    HK_TRY(
        hk_builtin_launch(seeder->stream, &hk_kmeans_draw_family, only_variant, geometry,
                          HK_ARGS(HK_BY_VALUE(pool->masses), hk_arg_uint(random), hk_arg_int(count),
                                  hk_untyped(seeder->shard->report), hk_untyped(seeder->running),
                                  hk_untyped(pool->rows), hk_untyped(pool->keys),
                                  hk_untyped(drawn->rows), hk_untyped(drawn->keys))));
done:
    return status;
}

static hk_status queue_gains(hk_seeder *seeder, const kmeans_round *round,
                             const hk_kmeans_pool *drawn) {
    hk_status status = HK_OK;
    const hk_kmeans_shard *shard = seeder->shard;
    const int64_t trials = (int64_t)round->slots * round->trials;
    const hk_family *family = &hk_kmeans_direct_gains_family;
    hk_variant variant = hk_kmeans_direct_variant(shard);
    hk_geometry geometry = {hk_ceil_div(trials, GAINS_THREADS), GAINS_THREADS, 0};
    if (hk_kmeans_uses_tensor_cores(shard)) {
        hk_kmeans_tile tile =
            hk_kmeans_plan_gains_tile(hk_properties(seeder->stream), shard->problem.pitch);
        family = &hk_kmeans_tensor_gains_family;
        variant = hk_kmeans_tile_variant(tile);
        geometry = (hk_geometry){hk_ceil_div(trials, hk_tile_rows_a(tile.shape)),
                                 hk_tile_threads(tile.shape),
                                 hk_tile_shared(tile.shape, shard->problem.pitch)};
    }
    int64_t each =
        hk_min(KMEANS_MOST_JUDGES, hk_kmeans_plan_chunk(round->judges, KMEANS_JUDGE_MULTIPLE,
                                                        hk_ceil_div(512, geometry.blocks)));
    geometry.blocks *= hk_ceil_div(round->judges, each);
    HK_TRY(hk_kmeans_reserve(seeder->stream, trials, sizeof(uint32_t), &seeder->gains));
    HK_TRY(
        hk_buffer_fill(seeder->stream, seeder->gains, 0, 0, (uint64_t)trials * sizeof(uint32_t)));
    HK_TRY(hk_builtin_launch(
        seeder->stream, family, variant, geometry,
        HK_ARGS(HK_BY_VALUE(shard->problem), HK_BY_VALUE(*round), hk_arg_int(each),
                hk_untyped(drawn->rows), hk_untyped(drawn->keys), hk_untyped(shard->packed),
                hk_untyped(shard->records), hk_untyped(shard->frame), hk_untyped(seeder->gains))));
done:
    return status;
}

hk_status hk_seeder_play(hk_seeder *seeder, const kmeans_round *round,
                         const hk_kmeans_pool *drawn) {
    hk_status status = HK_OK;
    hk_stream *stream = seeder->stream;
    const hk_kmeans_shard *shard = seeder->shard;
    kmeans_winner winners[HK_KMEANS_MOST_SLOTS];
    HK_TRY(hk_kmeans_reserve(stream, 1, sizeof winners, &seeder->winners));
    if (round->judges) HK_TRY(queue_gains(seeder, round, drawn));
    HK_TRY(hk_builtin_launch(
        stream, &hk_kmeans_choose_family, only_variant,
        (hk_geometry){hk_ceil_div(round->slots, CHOOSE_THREADS), CHOOSE_THREADS, 0},
        HK_ARGS(HK_BY_VALUE(*round), hk_untyped(drawn->rows), hk_untyped(drawn->keys),
                hk_untyped(seeder->gains), hk_optional(shard->weights),
                hk_untyped(drawn->stale_keys), hk_untyped(seeder->winners))));
    HK_TRY(hk_builtin_launch(stream, &hk_kmeans_thin_family, hk_kmeans_key_variant(shard),
                             (hk_geometry){round->slots, THIN_THREADS, 0},
                             HK_ARGS(HK_BY_VALUE(shard->problem), HK_BY_VALUE(*round),
                                     hk_arg_array(shard->data), hk_untyped(seeder->winners))));
    HK_TRY(hk_buffer_download(stream, seeder->winners, 0, round->slots * sizeof *winners, winners));
    for (unsigned slot = 0; slot < round->slots && seeder->count < seeder->k; slot++)
        if (winners[slot].is_kept) seeder->seeds[seeder->count++] = winners[slot].row;
done:
    return status;
}
