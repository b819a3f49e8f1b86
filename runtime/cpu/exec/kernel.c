/* What a launch needs to know about a kernel: its limits, and the shared memory that it reaches. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "cpu/exec/linker.h"

enum { REGISTERS_PER_BLOCK = 65536, FEWEST_REGISTERS = 16, MOST_REGISTERS = 255 };

typedef struct search {
    const hk_cpu_code *code;
    bool *seen; /* by function */
    uint32_t *pending;
    size_t pending_count;
    bool calls_through_pointers;
} search;

static void visit(search *self, const hk_function *function) {
    const uint32_t number = (uint32_t)(function - self->code->functions);
    if (!self->seen[number]) self->pending[self->pending_count++] = number;
    self->seen[number] = true;
}

static void follow_call(search *self, const hk_call *call) {
    if (call->callee) visit(self, call->callee);
    if (call->callee || self->calls_through_pointers) return;
    self->calls_through_pointers = true;
    for (uint32_t i = 0; i < self->code->function_count; i++)
        if (self->code->functions[i].address_taken && !self->code->functions[i].is_kernel)
            visit(self, &self->code->functions[i]);
}

/* Sets `used[n]` for each shared variable that the kernel or its callees name. */
static hk_status mark_shared(const hk_cpu_code *code, const hk_function *kernel, uint32_t *used) {
    hk_status status = HK_OK;
    search self = {.code = code,
                   .seen = calloc(code->function_count, sizeof *self.seen),
                   .pending = calloc(code->function_count, sizeof *self.pending)};
    HK_REQUIRE_MEMORY(self.seen && self.pending);
    for (visit(&self, kernel); self.pending_count;) {
        const hk_function *function = &code->functions[self.pending[--self.pending_count]];
        for (const hk_op *op = code->ops + function->entry; op < code->ops + function->end; op++) {
            if (op->kind == HK_OP_CALL) follow_call(&self, op->call);
            if (op->kind == HK_OP_ACTION && op->action == hk_query_shared_address)
                used[op->offset] = true;
        }
    }
done:
    free(self.seen);
    free(self.pending);
    return status;
}

static hk_status lay_out_shared(hk_linker *linker, hk_cpu_kernel *kernel) {
    hk_status status = HK_OK;
    uint32_t *addresses =
        hk_arena_alloc(&linker->code->arena, linker->shared_count, sizeof *addresses);
    HK_REQUIRE_MEMORY(addresses);
    HK_TRY(mark_shared(linker->code, kernel->function, addresses));
    uint64_t end = HK_RESERVED_SHARED;
    uint64_t dynamic_alignment = HK_WIDEST_ACCESS;
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next) {
        if (symbol->space != HK_PTX_SHARED || !addresses[symbol->address]) continue;
        if (symbol->variable->size) {
            end = hk_round_up(end, symbol->variable->alignment);
            addresses[symbol->address] = (uint32_t)end;
            end += symbol->variable->size;
        } else {
            dynamic_alignment = HK_MAX(dynamic_alignment, symbol->variable->alignment);
        }
    }
    HK_REQUIRE(end - HK_RESERVED_SHARED <= HK_MAX_STATIC_SHARED, HK_ERROR_COMPILE,
               "kernel %s uses too much shared data: %" PRIu64 " bytes, past the limit of %d. Make "
               "it `extern __shared__`, and give its size at the launch",
               kernel->name, end - HK_RESERVED_SHARED, HK_MAX_STATIC_SHARED);
    kernel->info.static_shared = (uint32_t)end - HK_RESERVED_SHARED;
    kernel->dynamic_shared_start = (uint32_t)hk_round_up(end, dynamic_alignment);
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next)
        if (symbol->space == HK_PTX_SHARED && !symbol->variable->size && addresses[symbol->address])
            addresses[symbol->address] = kernel->dynamic_shared_start;
    kernel->shared_addresses = addresses;
done:
    return status;
}

static bool uses_shared(const hk_cpu_kernel *kernel, const hk_symbol *symbol) {
    return symbol->space == HK_PTX_SHARED && kernel->shared_addresses[symbol->address];
}

static hk_status list_shared(hk_linker *linker, hk_cpu_kernel *kernel) {
    hk_arena *arena = &linker->code->arena;
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next)
        kernel->shared_variable_count += uses_shared(kernel, symbol);
    hk_cpu_variable *listed = hk_arena_alloc(arena, kernel->shared_variable_count, sizeof *listed);
    if (!listed) return hk_fail_host_memory();
    kernel->shared_variables = listed;
    for (const hk_symbol *symbol = linker->definitions; symbol; symbol = symbol->next) {
        if (!uses_shared(kernel, symbol)) continue;
        listed->range =
            (hk_cpu_range){kernel->shared_addresses[symbol->address], symbol->variable->size};
        listed->symbol = hk_arena_string(arena, symbol->name, strlen(symbol->name));
        if (!listed++->symbol) return hk_fail_host_memory();
    }
    return HK_OK;
}

/* `outer::name` from a mangled symbol, leaving out template arguments and parameters. */
static const char *readable_name(hk_arena *arena, const char *symbol) {
    if (!hk_starts_with(symbol, "_Z")) return symbol;
    const bool nested = symbol[2] == 'N';
    const char *next = symbol + 2 + nested;
    hk_text name = {0};
    do {
        char *word = NULL;
        next += *next == 'L';
        const size_t length = *next >= '1' && *next <= '9' ? strtoul(next, &word, 10) : 0;
        if (!length || length > strlen(word)) break;
        next = word + length;
        if (hk_starts_with(word, "_GLOBAL__N") || hk_starts_with(word, "_INTERNAL")) continue;
        if (name.size) hk_text_append(&name, "::");
        hk_text_append_bytes(&name, word, length);
    } while (nested);
    const char *copy = name.size ? hk_arena_string(arena, name.data, name.size) : NULL;
    hk_text_free(&name);
    return copy ? copy : symbol;
}

static uint32_t thread_limit(const hk_ptx_function *source) {
    const uint32_t *bound = source->max_threads[0] ? source->max_threads : source->required_threads;
    const uint64_t threads = (uint64_t)bound[0] * bound[1] * bound[2];
    return threads && threads < HK_CPU_MAX_THREADS_PER_BLOCK ? (uint32_t)threads
                                                             : HK_CPU_MAX_THREADS_PER_BLOCK;
}

/* What it keeps live, but never so many that its largest block would not fit on a GPU. */
static uint32_t register_estimate(const hk_symbol *symbol, uint32_t threads) {
    const uint32_t *bytes = symbol->function->register_bytes;
    const uint32_t fitting = REGISTERS_PER_BLOCK / (uint32_t)hk_round_up(threads, 128) / 8 * 8;
    uint32_t registers = HK_MAX((bytes[0] + bytes[1]) / HK_NARROW_BYTES, FEWEST_REGISTERS);
    if (symbol->source->max_registers) registers = HK_MIN(registers, symbol->source->max_registers);
    return HK_MIN(registers, HK_MIN(fitting, MOST_REGISTERS));
}

hk_status hk_add_kernel(hk_linker *linker, const hk_symbol *function) {
    hk_status status = HK_OK;
    hk_cpu_code *code = linker->code;
    if (!function->source->is_kernel) return HK_OK;
    hk_cpu_kernel *kernel = hk_arena_alloc(&code->arena, 1, sizeof *kernel);
    HK_REQUIRE_MEMORY(kernel);
    const hk_signature *signature = &function->function->signature;
    const uint32_t count = signature->parameter_count;
    const hk_cpu_range last = count ? signature->parameters[count - 1] : (hk_cpu_range){0};
    const uint32_t threads = thread_limit(function->source);
    kernel->code = code;
    kernel->function = function->function;
    kernel->name = readable_name(&code->arena, function->function->symbol);
    kernel->info = (hk_cpu_kernel_info){.parameter_count = count,
                                        .parameters = signature->parameters,
                                        .parameter_bytes = (uint32_t)(last.address + last.size),
                                        .max_threads_per_block = threads,
                                        .registers = register_estimate(function, threads),
                                        .local_memory = function->function->local_bytes -
                                                        function->function->local_start,
                                        .constant_memory = (uint32_t)linker->constant_memory};
    memcpy(kernel->required_threads, function->source->required_threads,
           sizeof kernel->required_threads);
    HK_TRY(lay_out_shared(linker, kernel));
    HK_TRY(list_shared(linker, kernel));
    HK_TRY(hk_map_put(&code->kernels, function->name, strlen(function->name), kernel));
done:
    return status;
}
