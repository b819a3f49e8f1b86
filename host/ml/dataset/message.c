#include "ml/dataset/message.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char VERSION[sizeof((hk_message_header){0}).version] = "hotkiln " HK_VERSION;

static uint64_t offset_of(const hk_message_header *header, int part) {
    uint64_t offset = sizeof *header;
    for (int i = 0; i < part; i++) offset += (header->parts[i].size + 7) / 8 * 8;
    return offset;
}

/* Each step can be undone, so a change to any one word changes the result. */
static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15;
    return state ^ state >> 32;
}

/* The fields of a message give sizes and indices, so none of it may be read if it is damaged. */
static uint64_t checksum_of(const hk_message_header *header) {
    enum { CHAINS = 4 }; /* their multiplications overlap */
    const uint64_t size = offset_of(header, HK_MOST_PARTS);
    uint64_t chains[CHAINS] = {0}, sum = size;
    for (uint64_t i = offsetof(hk_message_header, kind) / sizeof sum; i < size / sizeof sum; i++) {
        uint64_t word = 0;
        memcpy(&word, (const char *)header + i * sizeof word, sizeof word);
        chains[i % CHAINS] = mix(chains[i % CHAINS], word);
    }
    for (int i = 0; i < CHAINS; i++) sum = mix(sum, chains[i]);
    return sum;
}

/* Its parts are zeros. */
static hk_status start_message(const hk_message_header *header, hk_message **message) {
    hk_message *made = calloc(1, sizeof *made);
    hk_message_header *bytes = calloc(1, offset_of(header, HK_MOST_PARTS));
    if (!made || !bytes) {
        free(made);
        free(bytes);
        return hk_fail_host_memory();
    }
    hk_refcount_init(&made->references);
    *bytes = *header;
    made->header = bytes;
    *message = made;
    return HK_OK;
}

hk_status hk_message_create(uint64_t kind, const hk_part *parts, hk_message **message) {
    hk_message_header header = {.kind = kind};
    memcpy(header.version, VERSION, sizeof VERSION);
    for (int i = 0; i < HK_MOST_PARTS; i++) header.parts[i] = parts[i].format;
    hk_status status = start_message(&header, message);
    for (int i = 0; i < HK_MOST_PARTS && status == HK_OK; i++)
        if (parts[i].bytes)
            memcpy(hk_message_part(*message, i), parts[i].bytes, parts[i].format.size);
    return status;
}

static bool is_sound(const hk_part_format *part, uint64_t message_size) {
    if (part->rule >= HK_MERGE_RULES || part->size > message_size) return false;
    if (!hk_has_lists(part)) return true;
    return part->record >= sizeof(hk_ranked) && part->record % 8 == 0 && part->length &&
           part->size % part->record == 0 && part->size / part->record % part->length == 0;
}

hk_status hk_message_from_bytes(const void *bytes, uint64_t size, hk_message **message) {
    hk_status status = HK_OK;
    hk_message_header header;
    HK_REQUIRE_ARG(message);
    *message = NULL;
    HK_REQUIRE_ARG(bytes);
    if (size < sizeof header) return hk_fail_damaged_message();
    memcpy(&header, bytes, sizeof header);
    HK_REQUIRE(memcmp(header.version, VERSION, sizeof VERSION) == 0, HK_ERROR_VALUE,
               "these bytes are no message of %s: install that version in every process", VERSION);
    for (int i = 0; i < HK_MOST_PARTS; i++)
        if (!is_sound(&header.parts[i], size)) return hk_fail_damaged_message();
    if (offset_of(&header, HK_MOST_PARTS) != size) return hk_fail_damaged_message();
    HK_TRY(start_message(&header, message));
    memcpy((*message)->header, bytes, size);
    if (checksum_of((*message)->header) == header.checksum) return HK_OK;
    hk_message_release(*message);
    *message = NULL;
    status = hk_fail_damaged_message();
done:
    return status;
}

hk_message *hk_message_retain(hk_message *message) {
    if (message) hk_refcount_retain(&message->references);
    return message;
}

void hk_message_release(hk_message *message) {
    if (!message || !hk_refcount_release(&message->references)) return;
    free(message->header);
    free(message);
}

/* Only a message that leaves its process pays for a checksum. */
const void *hk_message_bytes(const hk_message *message) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!message) return NULL;
    const uint64_t checksum = checksum_of(message->header);
    pthread_mutex_lock(&lock);
    /* Another thread may be sending these bytes already. */
    if (message->header->checksum != checksum) message->header->checksum = checksum;
    pthread_mutex_unlock(&lock);
    return message->header;
}

uint64_t hk_message_size(const hk_message *message) {
    return message ? offset_of(message->header, HK_MOST_PARTS) : 0;
}

void *hk_message_part(const hk_message *message, int part) {
    return (char *)message->header + offset_of(message->header, part);
}

hk_status hk_message_read(const hk_message *message, int part, int64_t count, size_t size,
                          void *items) {
    const uint64_t held = hk_message_part_size(message, part);
    void *start = hk_message_part(message, part);
    memcpy(items, &start, sizeof start);
    return held % size == 0 && held / size == (uint64_t)count ? HK_OK : hk_fail_damaged_message();
}

hk_status hk_peers_send(hk_peers peers, const hk_message *request, hk_message **reply) {
    hk_message_release(*reply);
    *reply = NULL;
    hk_status status = peers.exchange(request, peers.user, reply);
    if (status != HK_OK) return status;
    if (*reply && hk_message_kind_of(*reply) == hk_message_kind_of(request) + HK_REPLY)
        return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the exchange gave no reply to its request: give the merged "
                                   "results of hk_dataset_answer");
}

hk_status hk_peers_ask(hk_peers peers, uint64_t kind, const hk_part *parts, hk_message **reply) {
    hk_message *request = NULL;
    hk_status status = hk_message_create(kind, parts, &request);
    if (status == HK_OK) status = hk_peers_send(peers, request, reply);
    hk_message_release(request);
    return status;
}
