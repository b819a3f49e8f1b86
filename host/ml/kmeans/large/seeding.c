/* Seeds for rows that are on no one device: the usual seeding, on a weighted sample of them.
 *
 * The first sample is drawn by weight. Each later one is drawn in three about equal parts: by
 * weight; by the cost under the seeds so far, which finds rare far rows; and equally from each of
 * their clusters, which keeps those that were found. That goes on while the cost falls fast. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ml/kmeans/large/leader.h"
#include "ml/kmeans/seeder.h"

enum {
    MOST_SAMPLES = 8,
    SAMPLES_PART_OF_ROOM = 4,
    BYTES_OF_A_DRAW = 64, /* its row, keys, label and place in the lists */
    LEAST_DRAWS = 1024
};

static const double MOST_WEIGHT = 1e100;

void hk_kmeans_leader_plan_seeding(hk_kmeans_leader *leader, int64_t k, int64_t room) {
    const hk_kmeans_options *options = &leader->options;
    hk_kmeans_leader_plan(leader, k, 0);
    const int64_t each = hk_kmeans_leaders_bytes(leader->format, &leader->question, 1) -
                         leader->question.leaders_bytes;
    const int64_t affordable = hk_max(2 * k, room / SAMPLES_PART_OF_ROOM / each);
    leader->sample_size = hk_min(leader->count.rows, hk_min(hk_kmeans_sample_size(k), affordable));
    hk_kmeans_leader_plan(leader, k, leader->sample_size);
    const int64_t chain_steps = hk_min(HK_KMEANS_MOST_SLOTS, hk_max(4, k)) * options->chain_length;
    const int64_t draws =
        options->init == HK_KMEANS_AFKMC2 ? hk_min(HK_KMEANS_MOST_CHAIN_STEPS, chain_steps) : 0;
    leader->question.leaders_bytes += hk_max(LEAST_DRAWS, draws) * BYTES_OF_A_DRAW;
}

/* Priority sampling: a row is kept if its priority beats the best that is left out, so dividing its
 * weight by the chance of that keeps every weighted sum unbiased. */
static void reweigh(hk_pick *picks, int64_t count, double bar) {
    for (int64_t i = 0; i < count; i++)
        picks[i].weight = fmin(MOST_WEIGHT, picks[i].weight * fmax(1, bar / picks[i].mass));
}

/* A seed's rarity is the mean weight of a cluster over that of its own, in the sample. */
static hk_status find_rarities(const hk_kmeans_leader *leader, hk_kmeans_shard *sample,
                               const hk_pick *picks, hk_array *centres) {
    hk_status status = HK_OK;
    const int64_t k = hk_array_get_info(centres)->shape[0], count = sample->problem.rows;
    double *of_seed = memset(leader->rarities, 0, (size_t)k * sizeof *of_seed), mean = 0;
    int32_t *labels = calloc((size_t)count, sizeof *labels);
    HK_REQUIRE_MEMORY(labels);
    HK_TRY(hk_kmeans_shard_assign(sample, leader->stream, centres, NULL));
    HK_TRY(hk_buffer_download(leader->stream, sample->labels, 0, (uint64_t)count * sizeof *labels,
                              labels));
    for (int64_t i = 0; i < count; i++) {
        of_seed[labels[i]] += picks[i].weight;
        mean += picks[i].weight / (double)k;
    }
    for (int64_t i = 0; i < k; i++)
        if (of_seed[i] > 0) of_seed[i] = fmin(MOST_WEIGHT, mean / of_seed[i]);
done:
    free(labels);
    return status;
}

/* Replaces `*centres`, by which the sample is drawn. `*is_whole` if it has all rows with weight. */
static hk_status seed_from_sample(const hk_kmeans_leader *leader, hk_kmeans_question question,
                                  int64_t k, int64_t run, hk_array **centres, bool *is_whole) {
    hk_status status = HK_OK;
    hk_message *reply = NULL;
    hk_kmeans_shard *shard = NULL;
    hk_pick *picks = NULL;
    int64_t count = 0;
    question.count = leader->sample_size + 1;
    HK_TRY(hk_kmeans_leader_pick(leader, HK_ASK_KMEANS_SAMPLE, question, *centres, &reply, &picks,
                                 &count));
    HK_REQUIRE(count, HK_ERROR_VALUE, "no row could be drawn as a seed: give some rows a weight");
    *is_whole = count < question.count;
    if (!*is_whole) {
        count--;
        reweigh(picks, count, picks[count].key);
    }
    HK_TRY(hk_kmeans_leader_gather(leader, picks, count, &shard));
    hk_array_release(*centres);
    *centres = NULL;
    HK_TRY(hk_kmeans_seed(shard, leader->stream, k, &leader->options, run, centres));
    if (!*is_whole) HK_TRY(find_rarities(leader, shard, picks, *centres));
done:
    hk_kmeans_shard_release(shard);
    hk_message_release(reply);
    return status;
}

hk_status hk_kmeans_leader_seed(hk_kmeans_leader *leader, int64_t k, int64_t run,
                                hk_array **centres) {
    hk_status status = HK_OK;
    hk_message *reply = NULL;
    hk_kmeans_question question = leader->question;
    uint64_t random = ~leader->options.seed;
    random = hk_split_mix(&random) + (uint64_t)run;
    leader->rarities = calloc((size_t)k, sizeof *leader->rarities);
    HK_REQUIRE_MEMORY(leader->rarities);
    HK_TRY(hk_array_full(leader->stream, HK_MEMORY_DEVICE, HK_FLOAT64, 2,
                         (const int64_t[]){1, leader->format.features}, NULL, centres));
    double cost = INFINITY;
    for (int sample = 1;; sample++) {
        bool is_whole = false;
        kmeans_totals totals;
        int64_t rows = 0;
        question.random = hk_split_mix(&random);
        HK_TRY(seed_from_sample(leader, question, k, run, centres, &is_whole));
        if (is_whole || leader->options.init == HK_KMEANS_RANDOM || k == 1 ||
            sample == MOST_SAMPLES)
            break;
        HK_TRY(hk_kmeans_leader_ask(leader, HK_ASK_KMEANS_INERTIA, question, *centres, &reply));
        HK_TRY(hk_kmeans_read_inertia(reply, &totals, &rows));
        const double slope = totals.weight / totals.inertia;
        if (!isnormal(slope) || totals.inertia * HK_KMEANS_MOST_STALENESS > cost) break;
        cost = totals.inertia;
        /* A power of two, which the order of the sums will hardly ever change. */
        question.slope = ldexp(1, ilogb(slope));
    }
done:
    hk_message_release(reply);
    free(leader->rarities);
    leader->rarities = NULL;
    return status;
}
