// The end of a filter: a row is either labelled, or listed as open with its candidates.
#pragma once

#include "ml/kmeans/bounds.cuh"
#include "ml/kmeans/leaders.cuh"

namespace hk {

// Rows with more candidates are listed apart, so that they can be spread evenly.
constexpr u32 most_uncrowded = 32;

template <int Filter> struct Verdicts {
    const kmeans_search &search;
    u32 features;
    const kmeans_row *records;
    int *labels;
    float *gaps;
    float *distances; // at least that to the row's centre; may be null
    u32 *active;
    kmeans_open_row *open_rows;
    kmeans_counts *counts;

    struct Winner {
        u32 centre;
        float score;
        float others; // at least the score of every other centre
    };

    __device__ Winner winner_of(const Leaders (&parts)[KMEANS_PARTS]) const {
        Leaders leading = parts[0];
        u32 part = 0, column = 0;
        float best = leading.best(), others = lowest_score;
#pragma unroll
        for (u32 i = 1; i < KMEANS_PARTS; i++) {
            const float score = parts[i].best();
            others = fmaxf(others, fminf(best, score));
            if (score > best) leading = parts[i], part = i, best = score;
        }
        best = leading.columns[0];
#pragma unroll
        for (u32 i = 1; i < 4; i++) {
            others = fmaxf(others, fminf(best, leading.columns[i]));
            if (leading.columns[i] > best) column = i, best = leading.columns[i];
        }
        return {centre_at(leading.strip_number(0, search.strip_bits), part, column), best,
                fmaxf(others, leading.strip_bound(1, search.strip_bits))};
    }

    __device__ void list_open(u32 position, const Leaders (&parts)[KMEANS_PARTS], float threshold,
                              bool is_open) const {
        kmeans_open_row entry = {position};
        u32 candidates = 0;
#pragma unroll
        for (u32 i = 0; i < KMEANS_PARTS; i++) {
            const Candidates part = Candidates::reaching(parts[i], threshold, search.strip_bits);
            entry.parts[i] = part.code;
            candidates += part.count(search);
        }
        const bool is_crowded = is_open && candidates > most_uncrowded;
        u32 place = claim_place(&counts->open, is_open && !is_crowded);
        if (__any_sync(all_lanes, is_crowded)) {
            const u32 from_back = claim_place(&counts->crowded, is_crowded);
            if (is_crowded) place = search.count - 1 - from_back;
            add_for_warp(&counts->crowding, u64(is_crowded ? candidates : 0));
        }
        if (is_open) open_rows[place] = entry;
    }

    // The row's centre still beats all that stayed, so its gap to those holds.
    __device__ void screen(u32 row, float least_distance, bool is_real) const {
        const float gap = __fsub_rd(least_distance, distances[row]);
        const u32 place = claim_place(&counts->active, is_real && !(gap > 0));
        if (is_real && gap > 0) gaps[row] = fminf(gaps[row], gap);
        if (is_real && !(gap > 0)) active[place] = row;
    }

    // The whole warp calls this, each lane for a row. True if the row's label changed.
    __device__ bool give(u32 position, u32 row, const Leaders (&parts)[KMEANS_PARTS],
                         bool is_real) const {
        const kmeans_row record = records[row];
        const int old_label = is_real && !search.by_position ? labels[row] : 0;
        const RowBounds<Filter> bounds(*counts, record, features);
        const Winner winner = winner_of(parts);
        if (search.scope == KMEANS_STILL_ROWS) {
            screen(row, bounds.least_distance(winner.score), is_real);
            return false;
        }
        const auto best = bounds.given_best(winner.score);

        const bool is_absent = record.error == KMEANS_ROW_ABSENT;
        const bool is_searched = !(record.error < 0);
        const bool strips_are_numbered = (search.k - 1) / KMEANS_STRIP >> search.strip_bits == 0;
        const bool is_open =
            is_real && is_searched && !(winner.others < best.threshold && strips_are_numbered);
        if (__any_sync(all_lanes, is_open)) list_open(position, parts, best.threshold, is_open);
        if (!is_real) return false;

        const int label = is_absent ? search.k : is_searched && !is_open ? winner.centre : 0;
        if (search.by_position) {
            labels[position] = label;
            return false;
        }
        gaps[row] = is_open        ? 0
                    : !is_searched ? -lowest_score
                                   : __fsub_rd(bounds.least_distance(winner.others), best.distance);
        if (distances) distances[row] = best.distance;
        if (is_open || label == old_label) return false;
        labels[row] = label;
        return !is_absent;
    }
};

__device__ inline u32 count_of(const kmeans_search &search, const kmeans_counts *counts) {
    return search.scope == KMEANS_ACTIVE_ROWS  ? counts->active
           : search.scope == KMEANS_STILL_ROWS ? counts->still
           : counts->is_idle                   ? 0
                                               : search.count;
}

__device__ inline u32 centres_of(const kmeans_search &search, const kmeans_counts *counts) {
    return search.scope == KMEANS_STILL_ROWS ? max(1u, counts->moved) : search.k;
}

} // namespace hk
