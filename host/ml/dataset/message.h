/* The inside of a message: a kind, and a few parts that each say how they merge. */
#ifndef HK_ML_DATASET_MESSAGE_H
#define HK_ML_DATASET_MESSAGE_H

#include <hotkiln/distributed.h>

#include "base/alloc.h"

typedef enum hk_message_kind {
    HK_ASK_ROWS,
    HK_ASK_KMEANS_SURVEY,
    HK_ASK_KMEANS_SUMS,
    HK_ASK_KMEANS_INERTIA,
    HK_ASK_KMEANS_FARTHEST,
    HK_ASK_KMEANS_SAMPLE,
    HK_ASK_LOGISTIC_SURVEY,
    HK_ASK_LOGISTIC_SUMS,
    HK_ASK_NEIGHBOURS,
    HK_REPLY = 64 /* is added to the kind of the request */
} hk_message_kind;

typedef enum hk_merge_rule {
    HK_MERGE_EQUAL,    /* the parts must agree */
    HK_MERGE_JOIN,     /* one after the other */
    HK_MERGE_MAXIMUM,  /* int32 */
    HK_MERGE_INTEGERS, /* int64 are added */
    HK_MERGE_REALS,    /* float64 are added; a shorter part goes on with zeros */
    HK_MERGE_MOMENTS,  /* hk_moments */
    HK_MERGE_LEAST,    /* sorted lists of a fixed length, whose records start as hk_ranked */
    HK_MERGE_GREATEST,
    HK_MERGE_RULES
} hk_merge_rule;

typedef struct hk_moments {
    double count;
    double mean;
    double variance;
} hk_moments;

/* Equal keys go by the lower row. */
typedef struct hk_ranked {
    double key;
    int64_t row;
} hk_ranked;

typedef struct hk_part_format {
    uint64_t rule;
    uint64_t size;
    uint64_t record; /* for sorted lists: the bytes of a record, and the records of a list */
    uint64_t length;
} hk_part_format;

static inline bool hk_has_lists(const hk_part_format *part) {
    return part->rule == HK_MERGE_LEAST || part->rule == HK_MERGE_GREATEST;
}

typedef struct hk_part {
    hk_part_format format;
    const void *bytes; /* NULL for zeros */
} hk_part;

enum { HK_MOST_PARTS = 4 };

/* The parts follow it, each padded to 8 bytes. */
typedef struct hk_message_header {
    char version[24];
    uint64_t checksum; /* of all that follows; up to date only after hk_message_bytes */
    uint64_t kind;
    hk_part_format parts[HK_MOST_PARTS];
} hk_message_header;

struct hk_message {
    hk_refcount references;
    hk_message_header *header;
};

static inline hk_part hk_part_of(hk_merge_rule rule, const void *bytes, int64_t count,
                                 size_t size) {
    return (hk_part){{.rule = rule, .size = (uint64_t)count * size}, bytes};
}

static inline hk_part hk_part_of_lists(hk_merge_rule rule, const void *bytes, int64_t lists,
                                       int64_t length, size_t record) {
    return (hk_part){{rule, (uint64_t)(lists * length) * record, record, (uint64_t)length}, bytes};
}

/* The parts of hk_message_create. Those left out are empty. */
#define HK_PARTS(...) ((const hk_part[HK_MOST_PARTS]){__VA_ARGS__})

hk_status hk_message_create(uint64_t kind, const hk_part *parts, hk_message **message);

static inline uint64_t hk_message_kind_of(const hk_message *message) {
    return message->header->kind;
}

static inline uint64_t hk_message_part_size(const hk_message *message, int part) {
    return message->header->parts[part].size;
}

void *hk_message_part(const hk_message *message, int part);

/* Points `*items` (a T **) to the part, which must have `count` items of that size. */
hk_status hk_message_read(const hk_message *message, int part, int64_t count, size_t size,
                          void *items);

#define hk_fail_damaged_message()                                                                  \
    hk_fail(HK_ERROR_VALUE, "a message is damaged, or out of place: pass on all of its bytes "     \
                            "unchanged, and merge only the replies to one request")

/* Whoever answers the requests of a fit. */
typedef struct hk_peers {
    hk_exchange exchange;
    void *user;
} hk_peers;

/* Replaces `*reply`. */
hk_status hk_peers_send(hk_peers peers, const hk_message *request, hk_message **reply);
hk_status hk_peers_ask(hk_peers peers, uint64_t kind, const hk_part *parts, hk_message **reply);

#endif
