/* Running a grid: handing blocks to host threads, and the calling thread's other duties. */
#include <fenv.h>
#include <stdlib.h>
#include <time.h>

#include "base/callbacks.h"
#include "base/threads.h"
#include "cpu/exec/machine.h"

enum {
    SHUFFLED_BLOCKS = 16, /* blocks start out of order within groups of this many */
    MOST_RESIDENT = 64    /* blocks that a worker holds while they wait, unless all must run */
};
static const double POLL_SECONDS = 0.05;
static const double SOLO_SECONDS =
    200e-6; /* threads would cost a shorter launch more than they save */

typedef struct crew {
    hk_worker caller;
    fenv_t host_environment;
} crew;

void hk_grid_stop(hk_grid *grid, hk_status status) {
    hk_error *error = hk_error_take();
    pthread_mutex_lock(&grid->lock);
    if (grid->status == HK_OK) {
        grid->status = status;
        grid->error = error;
        error = NULL;
    }
    atomic_store(&grid->stopped, true);
    pthread_cond_broadcast(&grid->changed);
    pthread_mutex_unlock(&grid->lock);
    hk_error_free(error);
}

static void deliver_output(hk_grid *grid) {
    pthread_mutex_lock(&grid->lock);
    hk_text output = grid->output;
    grid->output = (hk_text){0};
    pthread_mutex_unlock(&grid->lock);
    if (output.size) hk_print(output.data, output.size);
    hk_text_free(&output);
}

/* The application's callbacks run in its own floating-point environment. */
static void attend_to_host(crew *team) {
    hk_grid *grid = team->caller.grid;
    fesetenv(&team->host_environment);
    deliver_output(grid);
    hk_status status = hk_poll_interrupt();
    fesetenv(FE_DFL_ENV);
    if (status != HK_OK) hk_grid_stop(grid, status);
    team->caller.next_poll = hk_seconds() + POLL_SECONDS;
}

bool hk_worker_may_continue(hk_worker *worker) {
    worker->work = 0;
    if (worker->is_caller && hk_seconds() >= worker->next_poll) attend_to_host((crew *)worker);
    return !atomic_load_explicit(&worker->grid->stopped, memory_order_relaxed);
}

/* Roughly in order, as on a GPU, since kernels that look back at earlier blocks count on it. */
static uint64_t block_in_turn(const hk_grid *grid, uint64_t turn) {
    const uint64_t key[] = {grid->launch->seed, turn - turn % SHUFFLED_BLOCKS};
    const uint64_t count = HK_MIN(grid->block_count - key[1], SHUFFLED_BLOCKS);
    const uint64_t random = hk_hash(key, sizeof key);
    const uint64_t place = ((random >> 32) + turn) % count;
    return key[1] + (random & 1 ? place : count - 1 - place);
}

/* Starts the grid's next block, if one is left, and puts it first among the worker's. */
static bool admit_block(hk_worker *worker) {
    hk_grid *grid = worker->grid;
    if (atomic_load(&grid->blocks_started) >= grid->block_count) return true;
    const uint64_t turn = atomic_fetch_add(&grid->blocks_started, 1);
    if (turn >= grid->block_count) return true;
    hk_block *block = worker->spare ? worker->spare : hk_block_new(worker);
    if (!block) {
        hk_grid_stop(grid, hk_fail_host_memory());
        return false;
    }
    worker->spare = block->next;
    block->next = worker->resident;
    worker->resident = block;
    worker->resident_count++;
    return hk_block_start(block, block_in_turn(grid, turn));
}

/* Gives each resident block a turn. If one may be waiting for a block that has not started, more
 * are let in. */
static bool run_residents(hk_worker *worker) {
    bool polled = false;
    for (hk_block **link = &worker->resident; *link;) {
        hk_block *block = *link;
        hk_progress progress = hk_block_run(block);
        if (progress == HK_STOPPED) return false;
        if (progress == HK_UNFINISHED) {
            polled |= block->polled;
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = worker->spare;
        worker->spare = block;
        worker->resident_count--;
        worker->blocks_finished++;
    }
    uint64_t wanted = polled ? 2 * worker->resident_count : 1;
    if (!worker->grid->launch->cooperative) wanted = HK_MIN(wanted, MOST_RESIDENT);
    for (uint64_t count = worker->resident_count; count < wanted; count++)
        if (!admit_block(worker)) return false;
    return true;
}

static void free_blocks(hk_block *block) {
    while (block) {
        hk_block *next = block->next;
        hk_block_free(block);
        block = next;
    }
}

static void retire(hk_worker *worker) {
    hk_grid *grid = worker->grid;
    free_blocks(worker->resident);
    free_blocks(worker->spare);
    pthread_mutex_lock(&grid->lock);
    grid->blocks_finished += worker->blocks_finished;
    pthread_cond_broadcast(&grid->changed);
    pthread_mutex_unlock(&grid->lock);
}

/* False once the grid has ended. */
static bool wait_a_while(hk_grid *grid) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    const long nanoseconds = until.tv_nsec + (long)(POLL_SECONDS * 1e9);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&grid->lock);
    bool running = true;
    do running = grid->status == HK_OK && grid->blocks_finished < grid->block_count;
    while (running && pthread_cond_timedwait(&grid->changed, &grid->lock, &until) == 0);
    pthread_mutex_unlock(&grid->lock);
    return running;
}

static void work(void *context, size_t index) {
    crew *team = context;
    hk_worker helper = {.grid = team->caller.grid};
    hk_worker *worker = index ? &helper : &team->caller;
    if (index) fesetenv(FE_DFL_ENV);
    while (!atomic_load(&worker->grid->stopped) && run_residents(worker) && worker->resident) {
    }
    retire(worker);
    while (!index && wait_a_while(worker->grid)) attend_to_host(team);
}

static void run_grid(hk_grid *grid) {
    crew team = {.caller = {.grid = grid, .is_caller = true}};
    fegetenv(&team.host_environment);
    fesetenv(FE_DFL_ENV);
    const double start = hk_seconds();
    team.caller.next_poll = start + POLL_SECONDS;
    while (run_residents(&team.caller) && team.caller.resident &&
           hk_seconds() < start + SOLO_SECONDS) {
    }
    const uint64_t started = atomic_load(&grid->blocks_started);
    const uint64_t left = atomic_load(&grid->stopped) ? 0 : grid->block_count - started;
    hk_run_workers(HK_MIN(grid->launch->threads, left + 1), work, &team);
    fesetenv(&team.host_environment);
    deliver_output(grid);
}

static hk_status check_launch(const hk_cpu_kernel *kernel, const hk_cpu_launch *launch) {
    const uint32_t *block = launch->block;
    const uint32_t *required = kernel->required_threads;
    const double threads = (double)block[0] * block[1] * block[2];
    const double blocks = (double)launch->grid[0] * launch->grid[1] * launch->grid[2];
    if (threads < 1 || threads > kernel->info.max_threads_per_block)
        return hk_fail(HK_ERROR_VALUE, "%s takes 1 to %u threads a block, not %.0f", kernel->name,
                       kernel->info.max_threads_per_block, threads);
    if (required[0] && memcmp(required, block, sizeof launch->block) != 0)
        return hk_fail(HK_ERROR_VALUE, "%s requires blocks of (%u, %u, %u) threads", kernel->name,
                       required[0], required[1], required[2]);
    if (blocks < 1 || blocks > 0x1p63)
        return hk_fail(HK_ERROR_VALUE, "%s cannot run on %.0f blocks", kernel->name, blocks);
    if (launch->dynamic_shared > HK_CPU_MAX_SHARED_PER_BLOCK - kernel->info.static_shared)
        return hk_fail(HK_ERROR_VALUE,
                       "%s would have more than the limit of %d bytes of shared memory",
                       kernel->name, HK_CPU_MAX_SHARED_PER_BLOCK);
    return HK_OK;
}

static void create_lock(hk_grid *grid) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&grid->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&grid->lock, NULL);
}

hk_status hk_cpu_kernel_run(const hk_cpu_kernel *kernel, const hk_cpu_launch *launch) {
    hk_status status = check_launch(kernel, launch);
    if (status != HK_OK) return status;
    const uint32_t parameter_bytes = kernel->info.parameter_bytes;
    hk_grid grid = {
        .kernel = kernel,
        .launch = launch,
        .parameters = malloc(parameter_bytes + 1), /* a copy, to be sure of its alignment */
        .block_threads = launch->block[0] * launch->block[1] * launch->block[2],
        .block_count = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
        .shared_begin = kernel->code->uses_reserved_shared ? 0 : HK_RESERVED_SHARED,
        .shared_end = launch->dynamic_shared ? kernel->dynamic_shared_start + launch->dynamic_shared
                                             : HK_RESERVED_SHARED + kernel->info.static_shared,
        .fewest_grid_syncs = UINT64_MAX,
        .workspace = {sizeof grid.workspace}};
    if (!grid.parameters) return hk_fail_host_memory();
    if (parameter_bytes) memcpy(grid.parameters, launch->parameters, parameter_bytes);
    create_lock(&grid);
    run_grid(&grid);
    pthread_cond_destroy(&grid.changed);
    pthread_mutex_destroy(&grid.lock);
    free(grid.parameters);
    if (grid.status != HK_OK) hk_error_restore(grid.error);
    return grid.status;
}
