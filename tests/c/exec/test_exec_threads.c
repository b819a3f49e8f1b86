/* Divergence, calls, and threads that wait for each other. */
#include "base/threads.h"
#include "exec/run_ptx.h"

#define IF_ODD "and.b32 r1, t, 1; setp.ne.u32 p0, r1, 0; @p0 "

static void paths_meet_again(void) {
    CHECK_OK(
        run_body("mov.u32 r1, 0; again: add.u32 r1, r1, 1; setp.le.u32 p0, r1, t; @p0 bra again;"
                 "activemask.b32 r0;",
                 32));
    CHECK_EACH(32, UINT32_MAX);
    CHECK_OK(
        run_body(IF_ODD "bra cold; join: activemask.b32 r0; bra end; cold: bra join; end:", 32));
    CHECK_EACH(32, UINT32_MAX);
    CHECK_OK(run_body("mov.u32 r0, 7;" IF_ODD "activemask.b32 r0;", 32));
    CHECK_EACH(32, t % 2 ? 0xAAAAAAAA : 7);
}

static void lanes_shuffle_from_different_instructions(void) {
    CHECK_OK(run_body("add.u32 r2, t, 100;" IF_ODD
                      "bra odd; shfl.sync.bfly.b32 r0, t, 1, 31, -1; bra end;"
                      "odd: shfl.sync.bfly.b32 r0, r2, 1, 31, -1; end:",
                      32));
    CHECK_EACH(32, t % 2 ? t - 1 : t + 101);
}

static void exited_threads_count_as_arrived(void) {
    CHECK_OK(
        run_body("setp.ge.u32 p1, t, 40; @p1 exit; setp.lt.u32 p2, t, 35;"
                 "bar.red.popc.u32 r1, 0, p2; vote.sync.ballot.b32 r2, p2, -1; xor.b32 r0, r1, r2;",
                 128));
    CHECK_EACH(128, t < 32 ? ~35U : t < 40 ? 35 ^ 7 : 0);
}

static void a_producer_arrives_and_a_consumer_waits(void) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        CHECK_OK(run_grid(HEADER KERNEL(".shared .u32 box; mov.u32 r0, 0; setp.lt.u32 p0, t, 32;"
                                        "@p0 st.shared.u32 [box], 9; @p0 bar.arrive 3, 64;"
                                        "@!p0 bar.sync 3, 64; @!p0 ld.shared.u32 r0, [box];"),
                          (hk_cpu_launch){.block = {64}, .seed = seed}));
        CHECK_EACH(64, t < 32 ? 0 : 9);
    }
}

static void lanes_take_a_lock_in_turn(void) {
    CHECK_OK(run_grid(
        HEADER KERNEL(
            "spin: atom.cas.b32 r1, [base], 0, 1; setp.ne.u32 p0, r1, 0; @p0 bra spin;"
            "ld.volatile.u32 r2, [base+4]; add.u32 r2, r2, 1; st.volatile.u32 [base+4], r2;"
            "st.release.gpu.u32 [base], 0; ret;"),
        (hk_cpu_launch){.grid = {4}, .block = {96}, .threads = 2}));
    CHECK(out[0] == 0 && out[1] == 4 * 96);
}

static void blocks_wait_for_each_other(void) {
    const char *all =
        HEADER KERNEL("atom.add.u32 r1, [base], 1; spin: ld.acquire.gpu.u32 r1, [base];"
                      "setp.lt.u32 p0, r1, 200; @p0 bra spin; red.add.u32 [base+4], r1; ret;");
    const char *chain =
        HEADER KERNEL("spin: ld.volatile.u32 r1, [base]; setp.ne.u32 p0, r1, b; @p0 bra spin;"
                      "add.u32 r0, b, 1;");
    for (uint32_t threads = 1; threads <= 3; threads++) {
        CHECK_OK(
            run_grid(all, (hk_cpu_launch){.grid = {200}, .cooperative = true, .threads = threads}));
        CHECK(out[1] == 200 * 200);
        CHECK_OK(
            run_grid(chain, (hk_cpu_launch){.grid = {200}, .threads = threads, .seed = threads}));
        CHECK(out[0] == 200);
    }
    CHECK_OK(run_grid(HEADER KERNEL("red.add.u32 [base], 1; spin: ld.u32 r1, [base]; setp.lt.u32 "
                                    "p0, r1, 3; @p0 bra spin; ret;"),
                      (hk_cpu_launch){.grid = {3}}));
    CHECK(out[0] == 3);
}

static void atomics_hold_across_host_threads(void) {
    CHECK_OK(
        run_grid(HEADER KERNEL("red.add.u32 [base], 1; red.add.f32 [base+4], 0f3F800000; ret;"),
                 (hk_cpu_launch){.grid = {4096}, .block = {256}, .threads = 4}));
    CHECK(out[0] == 1 << 20 && out[1] == 0x49800000);
}

/* The two keep values of different widths across their calls, at the same depths. */
static void lanes_recurse_through_different_functions(void) {
    CHECK_OK(run_block(
        HEADER
        ".func (.param .b32 y) sum(.param .b32 x) { .reg .b32 n, m; .reg .pred p;"
        " ld.param.b32 n, [x]; st.param.b32 [y], 0; setp.eq.u32 p, n, 0; @p ret; sub.u32 m, n, 1;"
        " .param .b32 a; st.param.b32 [a], m; call (a), sum, (a); ld.param.b32 m, [a];"
        " add.u32 m, m, n; st.param.b32 [y], m; }"
        ".func (.param .b32 y) squares(.param .b32 x) { .reg .b64 n, m; .reg .pred p;"
        " ld.param.u32 n, [x]; st.param.b32 [y], 0; setp.eq.u64 p, n, 0; @p ret; sub.u64 m, n, 1;"
        " .param .b32 a; st.param.u32 [a], m; call (a), squares, (a); ld.param.u32 m, [a];"
        " mad.lo.u64 m, n, n, m; st.param.u32 [y], m; }" KERNEL(
            "mov.u64 d0, sum;" IF_ODD "mov.u64 d0, squares; .param .b32 a; st.param.b32 [a], t;"
            "any: .callprototype (.param .b32 _) _ (.param .b32 _);"
            "call (a), d0, (a), any; ld.param.b32 r0, [a];"),
        64));
    CHECK_EACH(64, t % 2 ? t * (t + 1) * (2 * t + 1) / 6 : t * (t + 1) / 2);
}

static void a_table_sends_each_lane_its_way(void) {
    CHECK_OK(run_body(
        "rem.u32 r1, t, 3; mov.u32 r0, 0; ways: .branchtargets two, none, one; brx.idx r1, ways;"
        "two: add.u32 r0, r0, 1; one: add.u32 r0, r0, 1; none:",
        32));
    CHECK_EACH(32, (2 + t) % 3);
}

static void copies_land_only_at_their_wait(void) {
    CHECK_OK(run_body(".shared .align 16 .u32 s[8]; st.v2.u32 [base+16], {5, 6};"
                      "cp.async.ca.shared.global [s], [base+16], 4; cp.async.commit_group;"
                      "cp.async.cg.shared.global [s+16], [base+16], 16, 4; cp.async.commit_group;"
                      "ld.shared.u32 r0, [s]; cp.async.wait_group 1; ld.shared.u32 r1, [s]; "
                      "ld.shared.u32 r2, [s+16];"
                      "cp.async.wait_all; ld.shared.v2.u32 {r3, r4}, [s+16];"
                      "st.v4.u32 [base+32], {r1, r2, r3, r4};",
                      1));
    CHECK(out[0] == POISON && out[8] == 5 && out[9] == POISON && out[10] == 5 && out[11] == 0);
}

static void an_mbarrier_holds_threads_until_all_arrive(void) {
    CHECK_OK(run_body(
        ".shared .b64 gate; setp.eq.u32 p0, t, 0; @p0 mbarrier.init.shared.b64 [gate], 96; "
        "bar.sync 0;"
        "red.add.u32 [base+400], 1; mbarrier.arrive.shared.b64 d0, [gate];"
        "spin: mbarrier.test_wait.shared.b64 p1, [gate], d0; @!p1 bra spin; ld.u32 r0, [base+400];",
        96));
    CHECK_EACH(96, 96);
}

static bool stop_on_third_poll(void *polls) { return ++*(int *)polls == 3; }

/* In the second, the calling thread is left with nothing to run, some of the time. */
static void an_interrupt_stops_a_runaway_kernel(void) {
    const char *const texts[] = {
        HEADER KERNEL("again: bar.sync 0; bra again;"),
        HEADER KERNEL("setp.eq.u32 p0, b, 9999; again: @p0 bra again; ret;")};
    for (size_t i = 0; i < HK_COUNT(texts); i++) {
        int polls = 0;
        const double start = hk_seconds();
        hk_set_interrupt_callback(stop_on_third_poll, &polls);
        CHECK(run_grid(texts[i], (hk_cpu_launch){.grid = {10000}, .block = {64}, .threads = 4}) ==
              HK_ERROR_INTERRUPTED);
        hk_set_interrupt_callback(NULL, NULL);
        CHECK(polls == 3 && hk_seconds() - start > 0.1);
    }
}

int main(void) {
    RUN(lanes_shuffle_from_different_instructions);
    RUN(exited_threads_count_as_arrived);
    RUN(a_producer_arrives_and_a_consumer_waits);
    RUN(lanes_take_a_lock_in_turn);
    RUN(blocks_wait_for_each_other);
    RUN(atomics_hold_across_host_threads);
    RUN(lanes_recurse_through_different_functions);
    RUN(a_table_sends_each_lane_its_way);
    RUN(copies_land_only_at_their_wait);
    RUN(an_mbarrier_holds_threads_until_all_arrive);
    RUN(an_interrupt_stops_a_runaway_kernel);
    RUN(paths_meet_again);
    return 0;
}
