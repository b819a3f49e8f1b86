/* What the executor refuses at load, what it reports at run time, and linking. */
#include "base/map.h"
#include "exec/run_ptx.h"

#define CALL(name, argument)                                                                       \
    "{ .param .b64 x; st.param.b64 [x], " argument "; call (x), " name                             \
    ", (x); ld.param.b64 d0, [x]; }"

static void faults(const char *body, uint32_t threads, const char *words) {
    CHECK_FAILS(run_body(body, threads), HK_ERROR_KERNEL_FAULT, words);
}

static void refused(const char *text, const char *words) {
    CHECK_FAILS(run_block(text, 1), HK_ERROR_COMPILE, words);
}

static void a_fault_names_the_outermost_line(void) {
    CHECK_FAILS(run_grid(HEADER ".file 1 \"user.cu\" .file 2 \"header.h\"" KERNEL(
                             ".loc 1 12 3\n.loc 2 80 1, function_name f, inlined_at 1 12 3\n"
                             "setp.eq.u32 p0, b, 2; @p0 ld.global.u32 r0, [own+3948];"),
                         (hk_cpu_launch){.grid = {3}, .block = {38}}),
                HK_ERROR_KERNEL_FAULT, "offset 4096 in an allocation of 4096 bytes");
    const hk_fault *fault = hk_last_fault();
    CHECK(strcmp(fault->kernel, "k") == 0 && strcmp(fault->file, "user.cu") == 0);
    CHECK(fault->line == 12 && fault->thread[0] == 37 && fault->block[0] == 2);
}

static void stray_accesses_fault_in_every_space(void) {
    for (uint32_t threads = 1; threads <= 32; threads += 31) {
        faults("ld.u32 r0, [0];", threads, "null pointer");
        faults("st.global.u32 [own+-4], 1;", threads, "out-of-bounds write of 4 bytes");
        faults("ld.global.v2.u32 {r0, r1}, [base+4];", threads, "misaligned read of 8 bytes");
        faults(".shared .u32 s[4]; st.shared.u32 [s+16], 1;", threads, "offset 16 in the 16 bytes");
        faults(".shared .u32 s[4]; cvta.shared.u64 d0, s; ld.u8 r0, [d0+-1];", threads,
               "offset -1");
        faults(".local .u32 a[4]; st.local.u32 [a+16], 1;", threads, "local memory");
        faults(".local .u32 a; cvta.local.u64 d0, a; red.add.u32 [d0], 1;", threads,
               "forbidden atomic");
        faults("ld.param.u64 d0, [out+8];", threads, "parameters");
        faults(".const .u32 c; cvta.const.u64 d0, c; st.u32 [d0], 1;", threads, "forbidden write");
        faults(".global .u32 g; .global .u32 next; ld.global.u32 r0, [g+4];", threads,
               "out-of-bounds");
        faults(".shared .align 16 .u32 s[4]; cp.async.cg.shared.global [s], [base+4096], 16;",
               threads, "read of 16");
    }
    faults(".shared .align 16 .u32 s[4]; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [s+16];",
           32, "shared memory");
    faults("again: st.global.u32 [own], 1; add.u64 own, own, 4; bra again;", 32,
           "thread (31, 0, 0)");
    faults("again: ld.global.u32 r0, [own]; setp.eq.u32 p0, t, 9; @p0 add.u64 own, own, 4096; bra "
           "again;",
           32, "thread (9, 0, 0)");
    faults("wmma.store.d.sync.aligned.row.m8n8k4.f64 [base+8], {d0, d1};", 32, "misaligned");
    faults("wmma.store.d.sync.aligned.row.m8n8k4.f64 [base], {d0, d1}, 9;", 32, "misaligned");
    faults("wmma.store.d.sync.aligned.row.m8n8k4.f64 [base], {d0, d1}, 1000;", 32,
           "out-of-bounds write");
}

static void stray_control_faults(void) {
    faults("any: .callprototype _ (); call base, (), any;", 1, "points to no function");
    faults("ways: .branchtargets end; brx.idx t, ways; end:", 2, "case 1 of a table of 1");
    faults("trap;", 1, "trap");
    faults("bar.sync 16;", 1, "0 to 15");
    faults("shr.u32 r1, t, 5; bar.sync r1;", 64, "can never complete");
    faults("setp.eq.u32 p0, t, 0; @p0 bar.warp.sync 3; bar.sync 0;", 32, "can never complete");
    faults("shfl.sync.idx.b32 r0, t, 0, 31, 0xFFFF;", 32, "lane 16 is not in its own member mask");
    faults("movmatrix.sync.aligned.m8n8.trans.b16 r0, t;", 31, "all 32 threads");
    CHECK_FAILS(run_block(HEADER ".func f() { call f; }" KERNEL("call f;"), 1),
                HK_ERROR_KERNEL_FAULT, "stack overflow");
}

static void barriers_that_spin_for_ever_are_reported(void) {
    const char *grid_sync = HEADER KERNEL("setp.eq.u32 p0, b, 0; @p0 ret; mov.u32 r1, %envreg2; "
                                          "mov.u32 r2, %envreg1; mov.b64 d0, {r1, r2};"
                                          "atom.add.u32 r1, [d0+4], 1; spin: ld.acquire.gpu.u32 "
                                          "r1, [d0+4]; setp.ge.s32 p0, r1, 0; @p0 bra spin;");
    for (uint64_t seed = 0; seed < 4; seed++)
        CHECK_FAILS(
            run_grid(grid_sync, (hk_cpu_launch){.grid = {3}, .cooperative = true, .seed = seed}),
            HK_ERROR_KERNEL_FAULT, "grid.sync() can never complete");
    faults(".shared .b64 gate; mbarrier.init.shared.b64 [gate], 65; bar.sync 0; "
           "mbarrier.arrive.shared.b64 d0, [gate];"
           "spin: mbarrier.test_wait.shared.b64 p1, [gate], d0; @!p1 bra spin;",
           64, "an mbarrier can never complete");
}

static void what_was_never_written_is_poison(void) {
    const char *const bodies[] = {
        "mov.u32 r0, r9;", ".shared .u32 s; atom.shared.exch.b32 r0, [s], 1;",
        ".local .u32 a; ld.local.u32 r0, [a];", "shfl.sync.idx.b32 r0, t, 5, 31, 1;"};
    for (size_t i = 0; i < HK_COUNT(bodies); i++) {
        CHECK_OK(run_body(bodies[i], 1));
        CHECK(out[0] == POISON);
    }
    CHECK_OK(run_grid(HEADER KERNEL("red.add.u32 [base], r9; mov.u32 r9, 5; ret;"),
                      (hk_cpu_launch){.grid = {3}}));
    CHECK(out[0] == 3 * POISON);
}

static void the_heap_is_checked_too(void) {
    CHECK_OK(run_body(
        CALL("malloc", "8") "st.u32 [d0+4], t; bar.sync 0; ld.u32 r0, [d0+4];" CALL("free", "d0"),
        64));
    CHECK_EACH(64, t);
    CHECK_OK(run_body(CALL("malloc", "1<<30") "setp.eq.u64 p0, d0, 0; selp.b32 r0, 1, 0, p0;", 1));
    CHECK(out[0] == 1);
    faults(CALL("malloc", "8") "st.u32 [d0+8], t;", 1, "out-of-bounds");
    faults(CALL("malloc", "8") "mov.u64 d1, d0;" CALL("free", "d1") "ld.u32 r0, [d1];", 1,
           "out-of-bounds");
    faults(CALL("free", "base"), 1, "malloc did not give");
}

static void alloca_gives_each_lane_its_own_room(void) {
    CHECK_OK(run_body(
        "mad.wide.u32 d0, t, 8, 8; alloca.u64 d1, d0, 8; stacksave.u64 d3; alloca.u64 d2, 16000;"
        "stackrestore.u64 d3; alloca.u64 d2, 16000; st.local.u32 [d1], t; st.local.u32 [d2], 7;"
        "ld.local.u32 r0, [d1]; sub.u64 d2, d2, d1; cvt.u32.u64 r1, d2; add.u32 r0, r0, r1;",
        32));
    CHECK_EACH(32, 9 * t + 8);
    faults("alloca.u64 d1, 16000; alloca.u64 d2, 16000;", 1, "stack overflow");
}

static void collect(const char *text, size_t size, void *printed) {
    hk_text_append_bytes(printed, text, size);
}

static hk_status print(const char *format, const char *argument, hk_text *printed) {
    hk_text body = {0};
    hk_text_append(&body, ".global .u8 format[] = {");
    for (; *format; format++) hk_text_appendf(&body, "%d,", *format);
    hk_text_appendf(
        &body,
        "0}; .param .b64 a, c; .local .u64 list; st.local.u64 [list], %s; cvta.local.u64 d0, list;"
        "st.param.b64 [a], format; st.param.b64 [c], d0; call (a), vprintf, (a, c);",
        argument);
    hk_set_print_callback(collect, printed);
    const hk_status status = run_body(hk_text_string(&body), 1);
    hk_set_print_callback(NULL, NULL);
    hk_text_free(&body);
    return status;
}

static void printf_trusts_nothing(void) {
    hk_text printed = {0};
    CHECK_OK(print("%n|%-4hhd|%#x|%", "0x1F000001FE", &printed));
    CHECK_OK(print("%6.2s", "format", &printed));
    CHECK(strcmp(hk_text_string(&printed), "%n|-2  |0x1f|%    %6") == 0);
    CHECK_FAILS(print("%s", "12345", &printed), HK_ERROR_KERNEL_FAULT, "string at 0x3039");
    CHECK_FAILS(print("%f%f", "0", &printed), HK_ERROR_KERNEL_FAULT, "more arguments");
    hk_text_free(&printed);
}

static void the_unsupported_is_refused_by_name(void) {
    refused(HEADER ".file 1 \"a.cu\"" KERNEL("ret; .loc 1 9 1\npmevent 1;"),
            "a.cu:9: the CPU device cannot run `pmevent`");
    refused(HEADER KERNEL("add.rn.s32 r0, r1, r2;"), "the modifier .rn");
    refused(HEADER KERNEL("add.s32 r0, r1;"), "too few operands");
    refused(HEADER KERNEL("add.s32 r0, r1, r2, r3;"), "too many operands");
    refused(HEADER KERNEL("add.bf16 h0, h1, h2;"), "add.bf16");
    refused(HEADER KERNEL("mov.u32 r0, %pm0;"), "%pm0");
    refused(HEADER KERNEL("bra nowhere;"), "nowhere");
    refused(HEADER KERNEL("print d0, d0, d0;"), "`print`");
    refused(HEADER ".extern .func absent();" KERNEL("call absent;"), "`absent` is not defined");
    refused(HEADER KERNEL(".shared .u8 s[49153]; ld.shared.u8 r0, [s];"), "too much shared data");
    refused(HEADER KERNEL(".local .u8 a[524289];"), "local memory");
    refused(HEADER_FOR(90) KERNEL(""), "sm_90");
    refused(HEADER_FOR(75) KERNEL("cp.async.wait_all;"), "requires .target sm_80");
    refused(HEADER_FOR(75) KERNEL("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r0, r1, r2, "
                                  "r3}, {t, t, t, t}, {t, t}, {t, t, t, t};"),
            "requires .target sm_80");
}

static void texts_link_by_their_visible_names(void) {
#define GIVES(linkage, name, value)                                                                \
    linkage " .func (.param .b32 y) " name "() { .reg .b32 v; " value "; st.param.b32 [y], v; }"
    const char *const texts[] = {
        HEADER ".extern .global .u32 table[]; .global .u32 own_value = 1; .global .u64 second = "
               "generic(table)+4;" GIVES(".weak", "f", "mov.u32 v, 0") KERNEL(
                   ".param .b32 a; call (a), f; ld.param.b32 r1, [a]; ld.global.u64 d0, [second];"
                   "ld.u32 r2, [d0]; ld.global.u32 r3, [own_value]; add.u32 r0, r1, r2; add.u32 "
                   "r0, r0, r3;"),
        HEADER ".visible .global .u32 table[2] = {0, 20}; .global .u32 own_value = 300;" GIVES(
            ".visible", "f", "ld.global.u32 v, [own_value]"),
        HEADER ".visible .global .u32 table[2];"};
    CHECK_OK(run_texts(texts, 2, (hk_cpu_launch){0}));
    CHECK(out[0] == 321);
    CHECK_FAILS(run_texts(texts, 1, (hk_cpu_launch){0}), HK_ERROR_COMPILE,
                "`table`, which is not defined");
    CHECK_FAILS(run_texts(texts, 3, (hk_cpu_launch){0}), HK_ERROR_COMPILE,
                "`table` is defined more than once");
}

static bool always(void *unused) { return !unused; }

/* Damaged code either is refused, faults or runs. A sanitizer sees whether it stays in bounds. */
static void damaged_code_is_contained(void) {
    static const char original[] = HEADER
        ".func (.param .b32 y) f(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; st.param.b32 "
        "[y], v; }" KERNEL(
            ".shared .align 16 .u32 s[64]; .local .align 16 .u64 a[2]; .param .b32 x; "
            "st.param.b32 [x], t; call (x), f, (x);"
            "cp.async.ca.shared.global [s+8], [base+16], 8, 4; cp.async.wait_all; "
            "st.local.v2.u64 [a], {d1, d2};"
            "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r1, r2}, [s+32]; "
            "cvt.rn.f16.f64 h1, d1; bfe.u64 d2, d1, 4, 8;"
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, "
            "{r1, r2}, {t}, {r4, r5, r6, r7};"
            "setp.lt.s16 p1, h1, 3; @p1 atom.add.u64 d1, [base+8], d2; "
            "shfl.sync.up.b32 r0|p2, r4, 1, 0, -1; bar.sync 0, 32;");
    static const char replacements[] = "0123468drhpstfu,._";
    uint32_t outcomes[HK_ERROR_INTERRUPTED + 1] = {0};
    CHECK_OK(run_block(original, 32));
    hk_set_interrupt_callback(always, NULL);
    for (uint64_t trial = 0; trial < 4000; trial++) {
        const uint64_t random = hk_hash(&trial, sizeof trial);
        char text[sizeof original];
        memcpy(text, original, sizeof text);
        const size_t start = (size_t)(strstr(original, "(.param .u64 out)") - original) +
                             strlen("(.param .u64 out)");
        text[start + random % (sizeof text - 1 - start)] =
            replacements[(random >> 32) % (sizeof replacements - 1)];
        outcomes[run_block(text, 32)]++;
    }
    hk_set_interrupt_callback(NULL, NULL);
    CHECK(outcomes[HK_OK] && outcomes[HK_ERROR_KERNEL_FAULT] && outcomes[HK_ERROR_COMPILE]);
    CHECK(outcomes[HK_OK] + outcomes[HK_ERROR_KERNEL_FAULT] + outcomes[HK_ERROR_COMPILE] == 4000);
}

int main(void) {
    RUN(a_fault_names_the_outermost_line);
    RUN(stray_accesses_fault_in_every_space);
    RUN(stray_control_faults);
    RUN(barriers_that_spin_for_ever_are_reported);
    RUN(what_was_never_written_is_poison);
    RUN(the_heap_is_checked_too);
    RUN(alloca_gives_each_lane_its_own_room);
    RUN(printf_trusts_nothing);
    RUN(the_unsupported_is_refused_by_name);
    RUN(texts_link_by_their_visible_names);
    RUN(damaged_code_is_contained);
    return 0;
}
