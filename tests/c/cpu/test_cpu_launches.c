#include "cpu_fixture.h"

#define PTX_HEADING ".version 7.0\n.target sm_80\n.address_size 64\n"

static const char kernels[] =
    PTX_HEADING ".visible .global .u32 counter = 40;\n"
                ".visible .entry store(.param .u8 value, .param .u64 place) {\n"
                "  .reg .b16 v; .reg .b64 p;\n"
                "  ld.param.u8 v, [value]; ld.param.u64 p, [place];\n"
                "  st.global.u8 [p], v; ret; }\n"
                ".visible .entry spin() { AGAIN: bra AGAIN; }\n";

static cu_module *module;
static cu_function *store;
static cu_function *spin;

static void load_kernels(void) {
    CU(module_load(&module, kernels, 0, NULL, NULL));
    CU(module_function(&store, module, "store"));
    CU(module_function(&spin, module, "spin"));
}

static cu_result launch_store(unsigned char value, cu_address place, unsigned shared) {
    void *parameters[] = {&value, &place};
    return cu->launch(store, 1, 1, 1, 1, 1, 1, shared, NULL, parameters, NULL);
}

static void check_fault_at(cu_address place) {
    CHECK(launch_store(1, place, 0) == CU_SUCCESS);
    CU_GIVES(context_synchronize(), CU_ERROR_LAUNCH_FAILED);
    CHECK_FAILS(cu->explain_failure(), HK_ERROR_KERNEL_FAULT, "store");
}

static void a_kernel_reaches_only_its_own_devices_memory(void) {
    void *pinned = NULL;
    unsigned char host = 0;
    use_device(1);
    cu_address foreign = allocate(1);
    CU(host_alloc(&pinned, 1, 0));
    CHECK(launch_store(1, foreign, 0) == CU_ERROR_INVALID_HANDLE);
    use_device(0);
    cu_address own = allocate(256);
    check_fault_at(foreign);
    check_fault_at((uintptr_t)&host);
    check_fault_at(own + 256);
    check_fault_at(own - 1);
    CHECK(launch_store(7, (uintptr_t)pinned, 0) == CU_SUCCESS);
    CHECK(launch_store(7, own, 0) == CU_SUCCESS);
    CU(memory_free(own));
    CU(context_synchronize());
    CHECK(host == 0 && peek(foreign) == POISON && peek((uintptr_t)pinned) == 7);
    check_fault_at(own);
    CU(host_free(pinned));
    CU(memory_free(foreign));
}

static void a_fault_is_kept_until_it_is_explained(void) {
    cu_address byte = allocate(1);
    for (int i = 0; i < 3; i++) CHECK(launch_store(1, 0, 0) == CU_SUCCESS);
    CHECK(launch_store(2, byte, 0) == CU_SUCCESS);
    CU_GIVES(stream_synchronize(NULL), CU_ERROR_LAUNCH_FAILED);
    CU_GIVES(stream_query(NULL), CU_ERROR_LAUNCH_FAILED);
    CHECK(cu->explain_failure() == HK_ERROR_KERNEL_FAULT && hk_last_fault());
    CU(stream_synchronize(NULL));
    CHECK(peek(byte) == 2);
    CU(memory_free(byte));
}

static void *poll_and_ignore_errors(void *unused) {
    use_device(0);
    while (cu->stream_query(NULL) == CU_ERROR_NOT_READY) continue;
    return unused;
}

static void a_fault_outlives_the_thread_whose_query_met_it(void) {
    pthread_t thread;
    CHECK(launch_store(1, 0, 0) == CU_SUCCESS);
    CHECK(pthread_create(&thread, NULL, poll_and_ignore_errors, NULL) == 0);
    pthread_join(thread, NULL);
    CU_GIVES(stream_synchronize(NULL), CU_ERROR_LAUNCH_FAILED);
    CHECK_FAILS(cu->explain_failure(), HK_ERROR_KERNEL_FAULT, "store");
    CU(stream_synchronize(NULL));
}

static void launch_limits_are_a_gpus(void) {
    enum { USUAL = 48 * 1024, LARGE = 100 * 1024 };
    unsigned char value = 0;
    cu_address byte = allocate(1);
    void *parameters[] = {&value, &byte};
    int blocks = 0;
    CU_GIVES(launch(store, 1, 1, 1, 33, 32, 1, 0, NULL, parameters, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(launch(store, 1, 65536, 1, 1, 1, 1, 0, NULL, parameters, NULL),
             CU_ERROR_INVALID_VALUE);
    CU_GIVES(launch(store, 0, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL), CU_ERROR_INVALID_VALUE);
    CU_GIVES(launch(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), CU_ERROR_INVALID_VALUE);
    CHECK(launch_store(0, byte, USUAL) == CU_SUCCESS);
    CHECK(launch_store(0, byte, USUAL + 1) == CU_ERROR_INVALID_VALUE);
    CU_GIVES(function_set_attribute(store, CU_FUNCTION_MAX_DYNAMIC_SHARED, 2 * LARGE),
             CU_ERROR_INVALID_VALUE);
    CU(function_set_attribute(store, CU_FUNCTION_MAX_DYNAMIC_SHARED, LARGE));
    CU(occupancy(&blocks, store, 1024, 0));
    CHECK(blocks == 2);
    CU(occupancy(&blocks, store, 1, LARGE));
    CHECK(blocks == 1);
    CU(launch_cooperative(store, HK_CPU_MULTIPROCESSORS, 1, 1, 1, 1, 1, LARGE, NULL, parameters));
    CU_GIVES(launch_cooperative(store, HK_CPU_MULTIPROCESSORS + 1, 1, 1, 1, 1, 1, LARGE, NULL,
                                parameters),
             CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    CU(context_synchronize());
    CU(memory_free(byte));
}

static void parameters_can_come_packed(void) {
    struct {
        unsigned char value;
        cu_address place;
    } packed = {6, allocate(1)};
    size_t size = sizeof packed;
    void *extra[] = {hk_cpu_pointer(1), &packed, hk_cpu_pointer(2), &size, NULL};
    CU(launch(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    packed.value = 0;
    size--;
    CU_GIVES(launch(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra), CU_ERROR_INVALID_VALUE);
    CU(context_synchronize());
    CHECK(peek(packed.place) == 6);
    CU(memory_free(packed.place));
}

/* Does what finalisers and signal handlers do, in the middle of a kernel. */
static bool free_and_interrupt(void *address) {
    CU(memory_free(*(cu_address *)address));
    CU(event_destroy(recorded_on(NULL)));
    CU_GIVES(stream_query(NULL), CU_ERROR_NOT_READY);
    CU_GIVES(stream_synchronize(NULL), HK_CPU_ERROR_NOT_PERMITTED);
    return true;
}

static void keep_line(hk_log_level level, const char *line, void *kept) {
    if (level == HK_LOG_WARNING) (void)snprintf(kept, 256, "%s", line);
}

static void an_interrupt_drops_only_the_interrupted_kernel(void) {
    char warning[256] = "";
    cu_address garbage = allocate(1);
    cu_address byte = allocate(1);
    for (int i = 0; i < 3; i++) CU(launch(spin, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    CHECK(launch_store(8, byte, 0) == CU_SUCCESS);
    hk_set_log_callback(keep_line, warning);
    hk_set_interrupt_callback(free_and_interrupt, &garbage);
    CU_GIVES(stream_synchronize(NULL), CU_ERROR_LAUNCH_FAILED);
    hk_set_interrupt_callback(NULL, NULL);
    hk_set_log_callback(NULL, NULL);
    CHECK(cu->explain_failure() == HK_ERROR_INTERRUPTED);
    CHECK(strstr(warning, "spin") && strstr(warning, " 2 "));
    CHECK(peek(byte) == POISON);
    CU(stream_synchronize(NULL));
    CHECK(peek(byte) == 8);
    CU(memory_free(byte));
}

static void a_module_outlives_its_queued_work(void) {
    cu_address counter = 0;
    size_t size = 0;
    cu_function *missing = NULL;
    cu_address bytes = allocate(2);
    CU_GIVES(module_function(&missing, module, "absent"), CU_ERROR_NOT_FOUND);
    CU(module_global(&counter, &size, module, "counter"));
    CHECK(size == 4);
    CU_GIVES(memory_free(counter), CU_ERROR_INVALID_VALUE);
    CU(copy(bytes, counter, 1, NULL));
    CHECK(launch_store(41, counter, 0) == CU_SUCCESS);
    CU(copy(bytes + 1, counter, 1, NULL));
    CU(module_unload(module));
    CU(context_synchronize());
    CHECK(peek(bytes) == 40 && peek(bytes + 1) == 41);
    CU_GIVES(fill(counter, 0, 1, NULL), CU_ERROR_INVALID_VALUE);
    CU(memory_free(bytes));
}

static int log_options[] = {CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE};

static void check_refusal(const char *image, cu_result result, const char *words) {
    char log[400] = "";
    void *values[] = {log, hk_cpu_pointer(sizeof log)};
    CU_GIVES(module_load(&module, image, 2, log_options, values), result);
    CHECK(strstr(log, words));
}

static void refusals_go_to_the_log(void) {
    check_refusal("\177ELF", CU_ERROR_NO_BINARY_FOR_GPU, "cubin");
    check_refusal(PTX_HEADING ".entry k() { frobnicate; }", CU_ERROR_INVALID_PTX, "frobnicate");
}

static void texts_are_linked(void) {
    char caller[] = PTX_HEADING ".extern .func bump();\n.visible .entry k() { call bump; ret; }";
    char callee[] = PTX_HEADING ".visible .global .u32 n;\n"
                                ".visible .func bump() { red.global.add.u32 [n], 3; ret; }";
    char log[400] = "";
    void *values[] = {log, hk_cpu_pointer(sizeof log)};
    cu_linker *linker = NULL;
    void *image = NULL;
    size_t size = 0;
    CU(link_create(2, log_options, values, &linker));
    CU(link_add(linker, CU_LINK_INPUT_PTX, caller, sizeof caller, "caller", 0, NULL, NULL));
    CU_GIVES(link_complete(linker, &image, &size), CU_ERROR_INVALID_PTX);
    CHECK(strstr(log, "bump"));
    CU(link_add(linker, CU_LINK_INPUT_PTX, callee, strlen(callee), "callee", 0, NULL, NULL));
    CU(link_complete(linker, &image, &size));
    CU(module_load(&module, image, 0, NULL, NULL));
    CU(link_destroy(linker));

    cu_function *kernel = NULL;
    cu_address n = 0;
    CU(module_function(&kernel, module, "k"));
    CU(module_global(&n, NULL, module, "n"));
    CU(launch(kernel, 2, 1, 1, 5, 1, 1, 0, NULL, NULL, NULL));
    CU(context_synchronize());
    CHECK(peek(n) == 30);
    CU(module_unload(module));
}

int main(void) {
    open_two_devices();
    load_kernels();
    RUN(a_kernel_reaches_only_its_own_devices_memory);
    RUN(a_fault_is_kept_until_it_is_explained);
    RUN(a_fault_outlives_the_thread_whose_query_met_it);
    RUN(launch_limits_are_a_gpus);
    RUN(parameters_can_come_packed);
    RUN(an_interrupt_drops_only_the_interrupted_kernel);
    RUN(a_module_outlives_its_queued_work);
    RUN(refusals_go_to_the_log);
    RUN(texts_are_linked);
    return 0;
}
