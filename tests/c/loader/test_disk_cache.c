/* Each test starts the processes that share a cache, and never compiles in its own. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "fakes.h"

enum { NOBODY = 65534 };

static const char *source = "// first";
static hk_compile_options options;
static int warnings;

static void count_warnings(hk_log_level level, const char *line, void *user) {
    (void)line, (void)user;
    warnings += level == HK_LOG_WARNING;
}

static void set_up(void) {
    install_nvrtc("cuda/lib", 13, 0);
    setenv("HOTKILN_NVRTC", in_scratch("cuda/lib"), 1);
    setenv("HOTKILN_CACHE_DIR", in_scratch("deep/cache"), 1);
    unsetenv("HOTKILN_CACHE_SIZE");
    hk_compile_options_init(&options);
    hk_set_log_callback(count_warnings, NULL);
}

static void compile(void) {
    const hk_target target = target_of(80, 13000);
    hk_program *program = NULL;
    CHECK_OK(hk_program_compile(source, &options, &target, &program));
    CHECK(strstr(hk_program_image(program, NULL), "-arch=sm_80"));
    CHECK(hk_program_kernel_count(program) == 1);
    hk_program_release(program);
}

static void expect_miss(void) {
    compile();
    CHECK(cache_stats().compiles == 1 && cache_stats().disk_hits == 0);
}

static void expect_hit(void) {
    compile();
    CHECK(cache_stats().compiles == 0 && cache_stats().disk_hits == 1);
    CHECK(!dlopen(in_scratch("cuda/lib/libnvrtc.so.13"), RTLD_LAZY | RTLD_NOLOAD));
}

static void expect_miss_then_hit(void) {
    in_child(expect_miss);
    in_child(expect_hit);
}

/* Leaves the path of the first in `first`. */
static char first[PATH_MAX];
static size_t count_files(void) {
    hk_list files = {0};
    hk_glob("deep/cache", "*", &files);
    size_t count = files.count;
    if (count) (void)snprintf(first, sizeof first, "%s", files.items[0]);
    hk_list_free(&files);
    return count;
}

static off_t size_of_first(void) {
    struct stat about;
    CHECK(count_files() && stat(first, &about) == 0);
    return about.st_size;
}

static void age(const char *path, time_t seconds) {
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) - seconds}};
    CHECK(utimensat(AT_FDCWD, path, times, 0) == 0);
}

static void eight_processes_leave_one_private_entry(void) {
    set_up();
    pid_t children[8];
    for (size_t i = 0; i < HK_COUNT(children); i++) children[i] = start_child(compile);
    for (size_t i = 0; i < HK_COUNT(children); i++) finish_child(children[i]);
    CHECK(count_files() == 1);
    in_child(expect_hit);
    struct stat about;
    CHECK(stat("deep/cache", &about) == 0 && (about.st_mode & 0777) == 0700);
}

static void a_damaged_entry_is_a_miss_and_is_repaired(void) {
    set_up();
    in_child(compile);
    const off_t size = size_of_first();
    const off_t cuts[] = {0, 3, size / 2, size - 1, size + 1};
    for (size_t i = 0; i < HK_COUNT(cuts); i++) {
        CHECK(truncate(first, cuts[i]) == 0);
        expect_miss_then_hit();
    }
    int file = open(first, O_WRONLY);
    CHECK(file >= 0 && pwrite(file, "?", 1, size - 20) == 1 && close(file) == 0);
    expect_miss_then_hit();
    CHECK(chmod(first, 0666) == 0);
    expect_miss_then_hit();
}

static void a_whole_entry_under_another_keys_name_is_a_miss(void) {
    set_up();
    in_child(compile);
    CHECK(count_files() == 1 && rename(first, "kept") == 0);
    source = "// other";
    in_child(compile);
    CHECK(count_files() == 1 && rename("kept", first) == 0);
    expect_miss_then_hit();
}

static void the_key_covers_flags_the_compiler_and_used_headers(void) {
    set_up();
    hk_header headers[] = {{"used.h", "#include <inner.h>"}, {"inner.h", "1"}, {"unused.h", "1"}};
    source = "#include \"used.h\"\n// #include \"unused.h\"";
    options.headers = headers;
    options.header_count = HK_COUNT(headers);
    expect_miss_then_hit();
    headers[2].text = "2";
    in_child(expect_hit);
    headers[1].text = "2";
    expect_miss_then_hit();
    options.options = (const char *[]){"-DN=1"};
    options.option_count = 1;
    expect_miss_then_hit();
    age("cuda/lib/libnvrtc.so.13", 1000);
    expect_miss_then_hit();
    hk_compile_options_init(&options);
}

static void an_edited_or_a_new_header_is_a_miss(void) {
    static const char *const folders[] = {"early", "late"};
    set_up();
    source = "#include <outer.h>\n#if __has_include(\"maybe.h\")\n#endif\n#include <cuda_fp16.h>";
    options.include_dirs = folders;
    options.include_dir_count = HK_COUNT(folders);
    write_file("late/outer.h", "  #  include /* comment */ \"sub/inner.h\"");
    write_file("late/sub/inner.h", "#include \"../outer.h\"\n1");
    write_file("cuda/include/cuda_fp16.h", "1");
    expect_miss_then_hit();
    write_file("late/sub/inner.h", "#include \"../outer.h\"\n2");
    expect_miss_then_hit();
    write_file("early/outer.h", "");
    expect_miss_then_hit();
    write_file("late/maybe.h", "");
    expect_miss_then_hit();
    write_file("cuda/include/cuda_fp16.h", "22");
    expect_miss_then_hit();
}

static void a_computed_include_bypasses_both_caches(void) {
    set_up();
    static const char *const sources[] = {"#include NAME", "%:include \"a.h\"",
                                          "#inc\\\nlude \"a.h\"", "#include \"a\\\n.h\""};
    for (size_t i = 0; i < HK_COUNT(sources); i++) {
        source = sources[i];
        compile();
        compile();
    }
    CHECK(cache_stats().compiles == 2 * HK_COUNT(sources) && count_files() == 0);
    source = "#if A && \\\n B\n#define C \\\n 1\n#endif";
    compile();
    CHECK(count_files() == 1);
}

static void expect_one_warning_and_no_file(void) {
    compile();
    source = "// second";
    compile();
    CHECK(warnings == 1 && count_files() == 0);
}

static void works_with_no_home(void) {
    set_up();
    unsetenv("HOTKILN_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", in_scratch("absent"), 1);
    expect_one_warning_and_no_file();
    CHECK(!hk_is_folder("absent"));
}

static void works_with_a_read_only_cache(void) {
    set_up();
    options.disk_cache = false;
    source = "// loads the compiler while it can be read";
    compile();
    source = "// first";
    options.disk_cache = true;
    CHECK(chmod(".", 0755) == 0 && mkdir("deep", 0755) == 0 && mkdir("deep/cache", 0555) == 0);
    /* Root can write anywhere but into a file. */
    bool was_root = geteuid() == 0;
    if (was_root && seteuid(NOBODY) != 0)
        setenv("HOTKILN_CACHE_DIR", in_scratch("cuda/lib/libnvrtc.so.13/cache"), 1);
    expect_one_warning_and_no_file();
    CHECK(!was_root || seteuid(0) == 0);
}

static void works_with_no_room_to_write(void) {
    set_up();
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}) == 0);
    expect_one_warning_and_no_file();
    CHECK(setrlimit(RLIMIT_FSIZE, &before) == 0);
}

static void nobody_waits_for_a_killed_process(void) {
    set_up();
    source = "// HANG";
    pid_t child = start_child(compile);
    while (!hk_is_file("hanging")) usleep(1000);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    CHECK(count_files() == 0);
    expect_miss_then_hit();
}

static void compile_as(const char *text, void (*expectation)(void)) {
    source = text;
    in_child(expectation);
}

static void the_least_recently_used_entry_is_evicted(void) {
    set_up();
    compile_as("// a", expect_miss);
    char limit[32];
    (void)snprintf(limit, sizeof limit, "%lld", (long long)size_of_first() * 5 / 2);
    setenv("HOTKILN_CACHE_SIZE", limit, 1);
    age(first, 200);
    compile_as("// b", expect_miss);
    usleep(20000); /* a tick of the file system's clock */
    compile_as("// a", expect_hit);
    compile_as("// c", expect_miss);
    CHECK(count_files() == 2);
    compile_as("// a", expect_hit);
    compile_as("// c", expect_hit);
    setenv("HOTKILN_CACHE_SIZE", "0", 1);
    compile_as("// c", expect_miss);
}

static void only_stale_leftovers_are_cleaned_up(void) {
    static const char stale[] = "deep/cache/0123456789abcdef.code.hk.aaaaaa";
    static const char fresh[] = "deep/cache/0123456789abcdef.code.hk.bbbbbb";
    static const char foreign[] = "deep/cache/notes.hk";
    static const char large[8192] = {0};
    set_up();
    setenv("HOTKILN_CACHE_SIZE", "4K", 1);
    write_file(stale, "");
    write_file(fresh, "");
    write_bytes(foreign, large, sizeof large);
    age(stale, 100000);
    age(foreign, 100000);
    expect_miss_then_hit();
    CHECK(!hk_is_file(stale) && hk_is_file(fresh) && hk_is_file(foreign));
}

static void compile_numbered(int number) {
    const hk_target target = target_of(80, 13000);
    char text[32];
    hk_program *program = NULL;
    (void)snprintf(text, sizeof text, "// %d", number);
    CHECK_OK(hk_program_compile(text, &options, &target, &program));
    hk_program_release(program);
}

static void the_memory_cache_is_bounded(void) {
    set_up();
    options.disk_cache = false;
    for (int i = 1; i <= 600; i++) {
        compile_numbered(0);
        compile_numbered(i);
    }
    CHECK(cache_stats().compiles == 601 && cache_stats().memory_hits == 599);
    compile_numbered(1);
    CHECK(cache_stats().compiles == 602);
}

static void *compile_many(void *unused) {
    for (int i = 0; i < 200; i++) compile_numbered(i);
    return unused;
}

/* A child of a process with threads must not run exit handlers. */
static void compile_and_vanish(void) {
    compile_numbered(-1);
    _Exit(EXIT_SUCCESS);
}

static void a_fork_amid_compiles_leaves_no_lock_held(void) {
    set_up();
    options.disk_cache = false;
    pthread_t threads[2];
    for (size_t i = 0; i < HK_COUNT(threads); i++)
        CHECK(pthread_create(&threads[i], NULL, compile_many, NULL) == 0);
#ifndef __SANITIZE_ADDRESS__ /* its allocator's locks do not survive a fork */
    for (int i = 0; i < 20; i++) in_child(compile_and_vanish);
#endif
    for (size_t i = 0; i < HK_COUNT(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
    in_child(compile_and_vanish);
}

int main(void) {
    RUN_ALONE(eight_processes_leave_one_private_entry);
    RUN_ALONE(a_damaged_entry_is_a_miss_and_is_repaired);
    RUN_ALONE(a_whole_entry_under_another_keys_name_is_a_miss);
    RUN_ALONE(the_key_covers_flags_the_compiler_and_used_headers);
    RUN_ALONE(an_edited_or_a_new_header_is_a_miss);
    RUN_ALONE(a_computed_include_bypasses_both_caches);
    RUN_ALONE(works_with_no_home);
    RUN_ALONE(works_with_a_read_only_cache);
    RUN_ALONE(works_with_no_room_to_write);
    RUN_ALONE(nobody_waits_for_a_killed_process);
    RUN_ALONE(the_least_recently_used_entry_is_evicted);
    RUN_ALONE(only_stale_leftovers_are_cleaned_up);
    RUN_ALONE(the_memory_cache_is_bounded);
    RUN_ALONE(a_fork_amid_compiles_leaves_no_lock_held);
    return 0;
}
