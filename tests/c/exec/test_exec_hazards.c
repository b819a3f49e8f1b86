/* Hazards in PTX with no lines and no bounds checks, so stray addresses reach the watch too. */
#include "run_ptx.h"

#define SHARED ".shared .align 16 .b8 s[1024]; mov.u32 r1, s; mad.lo.u32 r2, t, 4, r1;"
#define MIRRORED "xor.b32 r3, t, 63; mad.lo.u32 r3, r3, 4, r1;"

static void check_fault(const char *body, hk_fault_kind kind, const char *words) {
    CHECK_FAILS(run_body(body, 64), HK_ERROR_KERNEL_FAULT, words);
    CHECK(hk_last_fault()->kind == kind);
}

static void a_race_names_both_sides(void) {
    check_fault(SHARED MIRRORED "st.shared.u32 [r2], t; ld.shared.u32 r0, [r3];", HK_FAULT_RACE,
                "PTX line");
    const hk_fault *fault = hk_last_fault();
    CHECK(fault->thread[0] + fault->other->thread[0] == 63);
    CHECK(fault->access != fault->other->access && strcmp(fault->variable, "s") == 0);
    CHECK_OK(
        run_body(SHARED MIRRORED "st.shared.u32 [r2], t; bar.sync 0; ld.shared.u32 r0, [r3];", 64));
    CHECK_EACH(64, 63 - t);
}

static void a_smaller_access_keeps_what_larger_ones_left(void) {
    check_fault(SHARED "mad.lo.u32 r2, t, 16, r1; st.shared.v4.u32 [r2], {t, t, t, t};"
                       "ld.shared.u8 r0, [s + 15];",
                HK_FAULT_RACE, "1 byte");
}

/* More than are ever put off. */
static void the_first_of_many_reads_is_remembered(void) {
    check_fault(SHARED "st.shared.u32 [r2], t; st.shared.u32 [r2 + 512], t; bar.sync 0;"
                       "ld.shared.u32 r0, [s + 512]; mov.u32 r4, 0;"
                       "AGAIN: ld.shared.u32 r0, [r2]; add.u32 r4, r4, 1;"
                       "setp.lt.u32 p0, r4, 9000; @p0 bra AGAIN;"
                       "setp.eq.u32 p0, t, 0; bar.warp.sync -1;"
                       "@p0 st.shared.u32 [s + 512], r4;",
                HK_FAULT_RACE, "another thread");
}

static void a_copy_in_flight_ends_with_its_block(void) {
    CHECK_OK(run_grid(HEADER KERNEL(SHARED "st.shared.u32 [r2], t; mov.u32 r0, 0;"
                                           "cp.async.ca.shared.global [r2], [own], 4;"),
                      (hk_cpu_launch){.grid = {3}, .block = {64}}));
}

static void only_the_bits_that_are_used_must_be_written(void) {
#define HALF_WRITTEN ".local .align 4 .b8 l[4]; st.local.u16 [l], 5; ld.local.u32 r0, [l];"
    CHECK_OK(run_body(HALF_WRITTEN "and.b32 r0, r0, 0xFFFF; add.u32 r0, r0, t;", 64));
    CHECK_EACH(64, 5 + t);
    check_fault(HALF_WRITTEN "and.b32 r0, r0, 0x1FFFF; add.u32 r0, r0, t;", HK_FAULT_UNINITIALIZED,
                "uninitialised local");
}

static void stray_addresses_fault_as_they_do_unwatched(void) {
    static const char *const strays[] = {
        SHARED "st.shared.u32 [r2 + 1000], t;",
        SHARED "ld.shared.u32 r0, [r2 + -4];",
        SHARED "mul.lo.u32 r2, t, 0x4000000; atom.shared.add.u32 r0, [r2], 1;",
        SHARED "cp.async.ca.shared.global [r2], [own + 4096], 4;",
        ".local .align 4 .b8 l[4]; st.local.u32 [l + 4], t;",
        "ld.local.u32 r0, [t];",
        "st.global.u32 [own + 4000], t;"};
    for (size_t i = 0; i < HK_COUNT(strays); i++)
        check_fault(strays[i], HK_FAULT_OUT_OF_BOUNDS, "out-of-bounds");
    check_fault(SHARED "st.shared.u32 [r2 + 2], t;", HK_FAULT_MISALIGNED, "misaligned");
}

int main(void) {
    finds_hazards = true;
    RUN(a_race_names_both_sides);
    RUN(a_smaller_access_keeps_what_larger_ones_left);
    RUN(the_first_of_many_reads_is_remembered);
    RUN(a_copy_in_flight_ends_with_its_block);
    RUN(only_the_bits_that_are_used_must_be_written);
    RUN(stray_addresses_fault_as_they_do_unwatched);
    return 0;
}
