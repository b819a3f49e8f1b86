#include "core/workspace.h"

#include <semaphore.h>
#include <stdlib.h>

#include "base/threads.h"
#include "core/context.h"

enum { LEAST_SIZE = 64 << 10, NANOSECONDS_BETWEEN_LOOKS = 100000 };

static void make_idle(hk_disposal *disposal) {
    hk_workspace *workspace = (hk_workspace *)disposal;
    hk_workspaces *all = &workspace->device->workspaces;
    pthread_mutex_lock(&all->lock);
    workspace->next = all->idle;
    all->idle = workspace;
    pthread_mutex_unlock(&all->lock);
}

static void empty(hk_workspace *workspace) {
    const hk_driver *driver = workspace->device->driver;
    if (workspace->on_host) (void)driver->host_free(workspace->on_host);
    if (workspace->on_device) (void)driver->memory_free(workspace->on_device);
    *workspace = (hk_workspace){.device = workspace->device};
}

/* Not from the pool: checking must not change what counts against its limit. */
static hk_status fill(hk_workspace *workspace, size_t size) {
    hk_status status = HK_OK;
    hk_device *device = workspace->device;
    void *on_host = NULL;
    HK_TRY(
        HK_CALL(device, host_alloc, &on_host, size, CU_HOST_ALLOC_PORTABLE | CU_HOST_ALLOC_MAPPED));
    workspace->on_host = on_host;
    HK_TRY(hk_memory_allocate(device, size, &workspace->on_device));
    workspace->size = size;
done:
    return status;
}

hk_status hk_workspace_take(hk_device *device, size_t size, hk_workspace **taken) {
    hk_status status = HK_OK;
    hk_workspaces *all = &device->workspaces;
    pthread_mutex_lock(&all->lock);
    hk_workspace *workspace = all->idle;
    if (workspace) all->idle = workspace->next;
    pthread_mutex_unlock(&all->lock);
    if (!workspace) workspace = calloc(1, sizeof *workspace);
    HK_REQUIRE_MEMORY(workspace);
    workspace->device = device;
    if (workspace->size < size) {
        empty(workspace);
        status = fill(workspace, LEAST_SIZE + 2 * size);
    }
    if (status == HK_OK)
        *taken = workspace;
    else
        make_idle(&workspace->disposal);
done:
    return status;
}

void hk_workspace_return(hk_workspace *workspace, hk_stream *busy) {
    hk_usage usage = {.writer = NULL};
    if (busy) hk_usage_start(&usage, busy);
    workspace->disposal = (hk_disposal){.destroy = make_idle};
    hk_dispose_after(workspace->device, &usage, &workspace->disposal);
}

bool hk_find_allocation(const hk_device *device, check_word address, check_bounds *allocation) {
    const hk_driver *driver = device->driver;
    const cu_pool *own_pool = atomic_load(&device->pool.native);
    cu_pool *pool = NULL;
    unsigned type = 0;
    cu_address start = 0;
    size_t size = 0;
    *allocation = (check_bounds){0};
    if (driver->pointer_attribute(&type, CU_POINTER_MEMORY_TYPE, address) != CU_SUCCESS || !type)
        return false;
    if (own_pool &&
        driver->pointer_attribute((void *)&pool, CU_POINTER_POOL, address) == CU_SUCCESS &&
        pool == own_pool)
        return false;
    if (driver->pointer_attribute(&start, CU_POINTER_RANGE_START, address) == CU_SUCCESS &&
        driver->pointer_attribute(&size, CU_POINTER_RANGE_SIZE, address) == CU_SUCCESS &&
        address - start < size)
        *allocation = (check_bounds){start, start + size};
    return true;
}

typedef struct waiting {
    hk_device *device;
    check_mailbox *mailbox;
    hk_status (*work)(void *context);
    void *context;
    sem_t is_over;
    hk_status status;
} waiting;

static void answer(const hk_device *device, check_mailbox *mailbox) {
    const check_word address = __atomic_load_n(&mailbox->question, __ATOMIC_ACQUIRE);
    if (!address) return;
    mailbox->is_valid = hk_find_allocation(device, address, &mailbox->allocation);
    __atomic_store_n(&mailbox->question, 0, __ATOMIC_RELEASE);
}

static bool ends_soon(waiting *self) {
    const struct timespec until = hk_deadline_in(NANOSECONDS_BETWEEN_LOOKS);
    return sem_timedwait(&self->is_over, &until) == 0;
}

static void work_or_answer(void *context, size_t worker) {
    waiting *self = context;
    if (worker == 0) {
        self->status = self->work(self->context);
        sem_post(&self->is_over);
        return;
    }
    hk_scope scope = {0};
    hk_enter_quietly(self->device, &scope);
    while (!ends_soon(self)) answer(self->device, self->mailbox);
    hk_leave(&scope);
}

hk_status hk_answer_during(hk_device *device, check_mailbox *mailbox,
                           hk_status (*work)(void *context), void *context) {
    waiting self = {.device = device, .mailbox = mailbox, .work = work, .context = context};
    sem_init(&self.is_over, 0, 0);
    hk_run_workers(2, work_or_answer, &self);
    sem_destroy(&self.is_over);
    return self.status;
}
