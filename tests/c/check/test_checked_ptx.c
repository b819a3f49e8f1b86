/* The CPU device runs rewritten PTX, but only NVIDIA's assembler can say that a GPU would take it.
 */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "check/plan.h"

/* Gives false if there is no ptxas. */
static bool assemble(const hk_text *ptx, int32_t sm, const char *flag) {
    char path[] = "/tmp/hotkiln-checked-XXXXXX";
    const int file = mkstemp(path);
    CHECK(file >= 0 && write(file, ptx->data, ptx->size) == (ssize_t)ptx->size && close(file) == 0);
    char *arch = hk_format("-arch=sm_%d", sm);
    char *registers = hk_format("-maxrregcount=%d", HK_CHECKED_REGISTERS);
    const bool links = strcmp(flag, "-c") == 0;
    char *arguments[] = {
        "ptxas", "-w", arch, "-o", "/dev/null", path, (char *)flag, links ? registers : NULL, NULL};
    pid_t child = 0;
    int status = 0;
    const bool has_run = posix_spawnp(&child, "ptxas", NULL, NULL, arguments, environ) == 0 &&
                         waitpid(child, &status, 0) == child;
    CHECK(status == 0 && unlink(path) == 0);
    free(arch);
    free(registers);
    return has_run;
}

static bool check_forms(int32_t sm, const char *compiler_flag, const char *assembler_flag) {
    hk_target target;
    hk_target_init(&target);
    target.sm = sm;
    hk_compile_options options;
    hk_compile_options_init(&options);
    options.checked = true;
    options.options = &compiler_flag;
    options.option_count = 1;
    hk_program *program = NULL;
    hk_plan *plan = NULL;
    printf("  sm_%d %s\n", sm, compiler_flag);
    CHECK_OK(hk_program_compile_file(FORMS_PATH, &options, &target, &program));
    CHECK_OK(hk_plan_make(&program, 1, &target, &plan));
    CHECK(plan->has_checks && hk_call_graph_find(&plan->calls, "_Z8matricesPKjPji")->is_kernel);
    CHECK(hk_call_graph_find(&plan->calls, "_Z8matricesPKjPji")->unchecked.count == 0);
    /* A call of an unknown function might recurse, and its result would have no bounds. */
    CHECK(!hk_call_graph_find(&plan->calls, "_Z13aligned_blockPci")->may_recurse);
    const hk_list *remote = &hk_call_graph_find(&plan->calls, "_Z10neighboursjPKi")->unchecked;
    CHECK(sm < 90 || hk_list_has(remote, "the instruction st.shared::cluster.u32"));
    const bool has_assembler = assemble(&plan->units[0].text, sm, assembler_flag);
    hk_plan_free(plan);
    hk_program_release(program);
    return has_assembler;
}

int main(void) {
    if (!check_forms(75, "-O3", "-O3")) return EXIT_SKIPPED;
    check_forms(90, "-O3", "-O3");
    check_forms(90, "-G", "-g");
    check_forms(90, "-rdc=true", "-c");
    check_forms(120, "-O3", "-O3");
    return 0;
}
