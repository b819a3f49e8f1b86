/* Merging replies, whether they come from chunks, devices or processes. */
#include <string.h>

#include "ml/dataset/message.h"

#define ITEMS(size, type) ((size) / sizeof(type))

static hk_moments pooled(hk_moments a, hk_moments b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const double count = a.count + b.count, share = b.count / count, gap = b.mean - a.mean;
    return (hk_moments){count, a.mean + share * gap,
                        (1 - share) * (a.variance + share * gap * gap) + share * b.variance};
}

static bool comes_first(uint64_t rule, const hk_ranked *a, const hk_ranked *b) {
    if (a->key == b->key) return a->row <= b->row;
    return rule == HK_MERGE_LEAST ? a->key < b->key : a->key > b->key;
}

static void merge_lists(hk_part_format format, const char *a, const char *b, char *merged) {
    const uint64_t list = format.record * format.length;
    for (uint64_t start = 0; start < format.size; start += list) {
        const char *heads[] = {a + start, b + start};
        for (uint64_t at = start; at < start + list; at += format.record) {
            const char **head =
                &heads[!comes_first(format.rule, (const void *)heads[0], (const void *)heads[1])];
            memcpy(merged + at, *head, format.record);
            *head += format.record;
        }
    }
}

/* `merged` starts as `a`, and then zeros. */
static void merge_part(hk_part_format of_a, const void *a, uint64_t size, const void *b,
                       void *merged) {
    switch (of_a.rule) {
    case HK_MERGE_JOIN: memcpy((char *)merged + of_a.size, b, size); break;
    case HK_MERGE_MAXIMUM:
        for (uint64_t i = 0; i < ITEMS(size, int32_t); i++)
            if (((const int32_t *)b)[i] > ((int32_t *)merged)[i])
                ((int32_t *)merged)[i] = ((const int32_t *)b)[i];
        break;
    case HK_MERGE_INTEGERS:
        for (uint64_t i = 0; i < ITEMS(size, uint64_t); i++)
            ((uint64_t *)merged)[i] += ((const uint64_t *)b)[i];
        break;
    case HK_MERGE_REALS:
        for (uint64_t i = 0; i < ITEMS(size, double); i++)
            ((double *)merged)[i] += ((const double *)b)[i];
        break;
    case HK_MERGE_MOMENTS:
        for (uint64_t i = 0; i < ITEMS(size, hk_moments); i++)
            ((hk_moments *)merged)[i] =
                pooled(((const hk_moments *)a)[i], ((const hk_moments *)b)[i]);
        break;
    case HK_MERGE_LEAST:
    case HK_MERGE_GREATEST: merge_lists(of_a, a, b, merged); break;
    default: break;
    }
}

static hk_status plan_part(const hk_message *total, const hk_message *part, int index,
                           hk_part_format *merged) {
    const hk_part_format a = total->header->parts[index], b = part->header->parts[index];
    const bool may_differ = a.rule == HK_MERGE_JOIN || a.rule == HK_MERGE_REALS;
    if (a.rule != b.rule || a.record != b.record || a.length != b.length ||
        (a.size != b.size && !may_differ))
        return hk_fail_damaged_message();
    if (a.rule == HK_MERGE_EQUAL &&
        memcmp(hk_message_part(total, index), hk_message_part(part, index), a.size) != 0)
        return hk_fail(HK_ERROR_VALUE, "two replies do not belong together: give every dataset "
                                       "the same request, dtype and number of features");
    *merged = a;
    merged->size = a.rule == HK_MERGE_JOIN ? a.size + b.size : a.size > b.size ? a.size : b.size;
    return HK_OK;
}

hk_status hk_message_merge(hk_message *total, const hk_message *part) {
    hk_status status = HK_OK;
    hk_message *merged = NULL;
    hk_part parts[HK_MOST_PARTS] = {0};
    HK_REQUIRE_ARG(total);
    HK_REQUIRE_ARG(part);
    const uint64_t kind = hk_message_kind_of(total);
    if (kind < HK_REPLY || kind != hk_message_kind_of(part)) return hk_fail_damaged_message();
    bool is_in_place = true;
    for (int i = 0; i < HK_MOST_PARTS; i++) {
        HK_TRY(plan_part(total, part, i, &parts[i].format));
        is_in_place &= parts[i].format.size == hk_message_part_size(total, i) &&
                       !hk_has_lists(&parts[i].format);
    }
    if (is_in_place)
        merged = hk_message_retain(total);
    else
        HK_TRY(hk_message_create(kind, parts, &merged));
    for (int i = 0; i < HK_MOST_PARTS; i++) {
        const void *a = hk_message_part(total, i);
        void *into = hk_message_part(merged, i);
        if (!is_in_place) memcpy(into, a, hk_message_part_size(total, i));
        merge_part(total->header->parts[i], a, hk_message_part_size(part, i),
                   hk_message_part(part, i), into);
    }
    hk_message_header *spent = total->header;
    total->header = merged->header;
    merged->header = spent;
done:
    hk_message_release(merged);
    return status;
}
