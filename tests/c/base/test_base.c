#include "base/alloc.h"
#include "base/map.h"
#include "base/options.h"
#include "base/text.h"
#include "base/threads.h"
#include "check.h"

static void an_error_can_quote_the_one_before(void) {
    hk_set_error("inner %d", 7);
    CHECK_FAILS(hk_fail(HK_ERROR_VALUE, "outer: %s", hk_last_error()), HK_ERROR_VALUE,
                "outer: inner 7");
    CHECK(!hk_last_fault());
}

static void a_fault_survives_being_set_aside(void) {
    hk_set_fault(&(hk_fault){.kernel = "axpy", .line = 3}, "stray");
    hk_error *kept = hk_error_take();
    hk_set_error("other");
    hk_error_restore(kept);
    CHECK(strcmp(hk_last_error(), "stray") == 0);
    CHECK(strcmp(hk_last_fault()->kernel, "axpy") == 0 && hk_last_fault()->line == 3);
}

static void text_grows(void) {
    hk_text text = {0};
    for (int i = 0; i < 1000; i++) hk_text_appendf(&text, "%03d", i);
    CHECK(text.size == 3000 && strcmp(text.data + 2994, "998999") == 0);
    hk_text_free(&text);
}

static void a_map_keeps_what_was_not_removed(void) {
    static int values[500];
    hk_map map = {0};
    for (size_t i = 0; i < HK_COUNT(values); i++)
        CHECK_OK(hk_map_put(&map, &i, sizeof i, &values[i]));
    for (size_t i = 0; i < HK_COUNT(values); i += 2)
        CHECK(hk_map_remove(&map, &i, sizeof i) == &values[i]);
    for (size_t i = 0; i < HK_COUNT(values); i++)
        CHECK(hk_map_get(&map, &i, sizeof i) == (i % 2 ? &values[i] : NULL));
    hk_map_free(&map, NULL);
}

static void an_arena_refuses_sizes_that_overflow(void) {
    hk_arena arena = {0};
    CHECK(!hk_arena_alloc(&arena, SIZE_MAX / 2, 4));
    CHECK(strcmp(hk_arena_string(&arena, "kiln", 3), "kil") == 0);
    hk_arena_free(&arena);
}

static void older_options_keep_the_newer_defaults(void) {
    size_t options[] = {3 * sizeof(size_t), 1, 2};
    const size_t older[] = {2 * sizeof(size_t), 9};
    const size_t blank[] = {0, 0};
    CHECK_OK(hk_options_read(options, older, "options"));
    CHECK(options[1] == 9 && options[2] == 2);
    CHECK_FAILS(hk_options_read(options, blank, "options"), HK_ERROR_VALUE, "options_init");
}

static void mark_worker(void *seen, size_t worker) { ((bool *)seen)[worker] = true; }

static void each_worker_runs(void) {
    bool seen[4] = {false};
    hk_run_workers(3, mark_worker, seen);
    CHECK(seen[0] && seen[1] && seen[2] && !seen[3]);
}

int main(void) {
    RUN(an_error_can_quote_the_one_before);
    RUN(a_fault_survives_being_set_aside);
    RUN(text_grows);
    RUN(a_map_keeps_what_was_not_removed);
    RUN(an_arena_refuses_sizes_that_overflow);
    RUN(older_options_keep_the_newer_defaults);
    RUN(each_worker_runs);
    return 0;
}
