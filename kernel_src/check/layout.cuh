/* The records that a checked kernel and its launch share. This file is both C and CUDA. */
#pragma once

typedef unsigned long long check_word;

/* The bytes that a pointer may reach, as generic addresses. A `begin` of 0 means "not known". */
typedef struct check_bounds {
    check_word begin;
    check_word end;
} check_bounds;

/* An allocation that the host knows. They are sorted, and disjoint. */
typedef struct check_region {
    check_word begin;
    check_word end;
    unsigned padding; /* the bytes after it in which nothing else can start */
    unsigned is_freed;
} check_region;

/* What a launch let through without an exact check. */
enum {
    CHECK_NOTE_FOREIGN = 1, /* inside another library's allocation */
    CHECK_NOTE_HEAP = 2,    /* inside malloc's heap */
    CHECK_NOTE_UNTRACED = 4,
    CHECK_NOTE_UNANSWERED = 8,
    CHECK_NOTE_BY_ADDRESS = 16 /* inside some array, which may not be the pointer's own */
};

/* Memory that the module's code can reach, and of which nothing publishes the bounds. */
enum { CHECK_OPEN_WINDOWS = 1, CHECK_OPEN_CLUSTER = 2 };

enum { CHECK_IN_GLOBAL, CHECK_IN_SHARED, CHECK_IN_LOCAL };

enum { CHECK_READ = 1, CHECK_WRITE, CHECK_ATOMIC }; /* as hk_fault_access */

enum {
    CHECK_NULL_PAGE = 1 << 16, /* nothing is allocated below this */
    CHECK_MOST_FOREIGN = 1024,
    CHECK_HEAP_SLOT = 0,        /* of `published` */
    CHECK_LAPS_PER_POLL = 1024, /* a power of two */
    CHECK_THREAD_BITS = 10
};

/* In pinned memory, so that a running kernel can ask the host what an address belongs to. */
typedef struct check_mailbox {
    check_word question;     /* an address; the host clears it once it has answered */
    check_bounds allocation; /* not known if the driver has none there, or cannot tell its size */
    check_word is_valid;
    check_word stop; /* the host asks the kernel to end */
} check_mailbox;

typedef struct check_fault {
    check_word thread; /* the block's number, then CHECK_THREAD_BITS for the thread's */
    check_word address;
    check_bounds bounds;
    unsigned site; /* counted from 1 */
    unsigned size;
    unsigned window; /* CHECK_IN_* */
    unsigned lock;
    unsigned caller; /* the site in the user's code that the thread first returned to; or 0 */
    unsigned unused;
} check_fault;

typedef struct check_report {
    check_fault first;
    check_word fault_count;
    unsigned was_cut_short;
    unsigned notes;

    unsigned open; /* CHECK_OPEN_* */
    unsigned region_count;
    unsigned published_count;
    unsigned foreign_count;
    unsigned mailbox_lock;
    unsigned unused;
    check_mailbox *mailbox;
    const check_region *regions;
    check_bounds *published; /* variables whose address only the device knows */
    check_bounds *foreign;   /* the host's answers so far */
} check_report;

/* The module's variable __hk_launch is this, then the bounds for each 8 bytes of the parameters. */
typedef struct check_launch {
    check_word report;
    check_word zero; /* that the assembler cannot see */
} check_launch;

/* NULL if that byte is in no region, nor in the padding of one. */
static inline const check_region *check_region_at(const check_region *regions, unsigned count,
                                                  check_word address) {
    unsigned low = 0;
    for (unsigned high = count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (regions[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const check_region *below = low ? &regions[low - 1] : 0;
    return below && address < below->end + below->padding ? below : 0;
}

/* A freed region leaves no room for an access. */
static inline check_bounds check_region_bounds(const check_region *region) {
    check_bounds bounds = {region->begin, region->is_freed ? region->begin : region->end};
    return bounds;
}

/* A pointer to where two regions meet may be the end of the first, so it may reach both. */
static inline check_bounds check_pointer_bounds(const check_region *regions, unsigned count,
                                                check_word pointer) {
    const check_region *region = check_region_at(regions, count, pointer);
    check_bounds bounds = {0, 0};
    if (!region) return bounds;
    bounds = check_region_bounds(region);
    if (region != regions && region[-1].end == pointer && !region[-1].is_freed)
        bounds.begin = region[-1].begin;
    return bounds;
}
