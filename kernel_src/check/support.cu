// What checked code calls, off its usual path. The PTX of this file is put before a module's own,
// so it uses only instructions that every target has.
#include "check/layout.cuh"

#define SUPPORT extern "C" __device__ __noinline__

namespace {

enum : long long {
    GRID_WORKSPACE_BYTES = 64,
    CLOCKS_FOR_AN_ANSWER = 10000000000,
    LAPS_PER_HOST_POLL = 64 * CHECK_LAPS_PER_POLL
};

// Past the multiprocessor's own cache.
template <typename T> T fresh(const T &value) { return *const_cast<const volatile T *>(&value); }
template <typename T> void store(T &place, T value) { *const_cast<volatile T *>(&place) = value; }

check_bounds fresh_bounds(const check_bounds &bounds) {
    return {fresh(bounds.begin), fresh(bounds.end)};
}

bool holds(check_bounds bounds, check_word address) {
    return bounds.begin <= address && address < bounds.end;
}

bool try_lock(unsigned &lock) {
    if (atomicCAS(&lock, 0, 1) != 0) return false;
    __threadfence();
    return true;
}

void unlock(unsigned &lock) {
    __threadfence();
    atomicExch(&lock, 0);
}

// Updates the fault if it is this thread's. The lock is given up inside the loop, since before
// sm_70 a lane that has left a loop waits for the others.
template <typename Update> void if_first(check_fault &first, check_word thread, Update update) {
    for (bool is_done = false; !is_done && fresh(first.thread) == thread;) {
        if (!try_lock(first.lock)) continue;
        if (fresh(first.thread) == thread) update();
        unlock(first.lock);
        is_done = true;
    }
}

// Tells the host that a check was not exact.
void note(check_report *report, unsigned what) {
    if (!(fresh(report->notes) & what)) atomicOr(&report->notes, what);
}

unsigned window_of(check_word address) {
    const void *pointer = reinterpret_cast<const void *>(address);
    return __isShared(pointer)  ? CHECK_IN_SHARED
           : __isLocal(pointer) ? CHECK_IN_LOCAL
                                : CHECK_IN_GLOBAL;
}

bool is_forbidden(check_word address, unsigned access) {
    const void *pointer = reinterpret_cast<const void *>(address);
    return (access != CHECK_READ && __isConstant(pointer)) ||
           (access == CHECK_ATOMIC && __isLocal(pointer));
}

check_word thread_number() {
    check_word block = (check_word(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block << CHECK_THREAD_BITS |
           (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// Stack frames reuse addresses, so several variables can claim one. A `pointer` can also be the end
// of the variable below.
check_bounds published_bounds(const check_report *report, check_word address, bool is_pointer) {
    check_bounds all = {address, address};
#pragma unroll 1
    for (unsigned i = CHECK_HEAP_SLOT + 1; i < report->published_count; i++) {
        const check_bounds each = fresh_bounds(report->published[i]);
        if (holds(each, address) || (is_pointer && each.end == address))
            all = {min(all.begin, each.begin), max(all.end, each.end)};
    }
    return all.end > address ? all : check_bounds{};
}

check_bounds foreign_bounds(const check_report *report, check_word address) {
#pragma unroll 1
    for (unsigned i = fresh(report->foreign_count); i-- > 0;)
        if (const check_bounds each = fresh_bounds(report->foreign[i]); holds(each, address))
            return each;
    return {};
}

bool host_is_silent(const check_report *report) {
    return fresh(report->notes) & CHECK_NOTE_UNANSWERED;
}

// Needs the mailbox's lock. An allocation that the host names joins the foreign ones.
void ask_host(check_report *report, check_word address) {
    check_mailbox *mailbox = report->mailbox;
    const long long start = clock64();
    store(mailbox->question, address);
    __threadfence_system();
    while (fresh(mailbox->question) && clock64() - start < CLOCKS_FOR_AN_ANSWER) continue;
    const bool is_answered = !fresh(mailbox->question);
    __threadfence_system();
    if (is_answered && !fresh(mailbox->is_valid)) return;
    const check_bounds allocation = fresh_bounds(mailbox->allocation);
    const unsigned count = fresh(report->foreign_count);
    if (!is_answered || !allocation.begin || count == CHECK_MOST_FOREIGN) {
        note(report, CHECK_NOTE_UNANSWERED);
        return;
    }
    store(report->foreign[count].begin, allocation.begin);
    store(report->foreign[count].end, allocation.end);
    __threadfence();
    store(report->foreign_count, count + 1);
}

// Once a launch has failed, further questions would only delay its report.
check_bounds learn_foreign_bounds(check_report *report, check_word address) {
    for (bool has_asked = false;;) {
        const check_bounds known = foreign_bounds(report, address);
        if (known.begin || has_asked || fresh(report->fault_count) || host_is_silent(report))
            return known;
        if (try_lock(report->mailbox_lock)) {
            if (!foreign_bounds(report, address).begin && !host_is_silent(report))
                ask_host(report, address);
            unlock(report->mailbox_lock);
            has_asked = true;
        }
    }
}

// Where cooperative groups keep the grid's barrier.
bool is_grid_workspace(check_word address) {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1;" : "=r"(high));
    asm("mov.u32 %0, %%envreg2;" : "=r"(low));
    const check_word workspace = check_word(high) << 32 | low;
    return workspace && address - workspace < GRID_WORKSPACE_BYTES;
}

bool is_open(const check_report *report, check_word address) {
    const check_word cluster = reinterpret_cast<check_word>(__cvta_shared_to_generic(0)) >> 32;
    return ((report->open & CHECK_OPEN_WINDOWS) && window_of(address) != CHECK_IN_GLOBAL) ||
           ((report->open & CHECK_OPEN_CLUSTER) && address >> 32 == cluster);
}

// The bounds of the variable or buffer at the address.
check_bounds known_bounds(const check_report *report, check_word address) {
    const check_bounds published = published_bounds(report, address, false);
    if (published.begin) return published;
    const check_region *region = check_region_at(report->regions, report->region_count, address);
    return region ? check_region_bounds(region) : check_bounds{};
}

// For a pointer whose origin is lost: finds the bounds of whatever is at the address. Gives true if
// the access may go ahead without any.
bool locate(check_report *report, check_word address, check_bounds &bounds) {
    if (address < CHECK_NULL_PAGE) return false;
    bounds = known_bounds(report, address);
    if (bounds.begin) {
        note(report, CHECK_NOTE_BY_ADDRESS);
        return false;
    }
    if (is_open(report, address)) {
        note(report, CHECK_NOTE_UNTRACED);
        return true;
    }
    if (window_of(address) != CHECK_IN_GLOBAL) return false;
    if (is_grid_workspace(address)) return true;
    if (holds(fresh_bounds(report->published[CHECK_HEAP_SLOT]), address)) {
        note(report, CHECK_NOTE_HEAP);
        return true;
    }
    bounds = learn_foreign_bounds(report, address);
    if (bounds.begin) note(report, CHECK_NOTE_FOREIGN);
    return !bounds.begin && host_is_silent(report);
}

} // namespace

// The first site to fail is kept, since later faults may follow from it. Of its threads the lowest
// is kept, so that a report repeats.
SUPPORT void __hk_record(check_report *report, unsigned site, check_word address, check_word begin,
                         check_word end, unsigned size) {
    check_fault &first = report->first;
    atomicAdd(&report->fault_count, 1);
    if (!fresh(first.site)) atomicCAS(&first.site, 0, site);
    const check_word thread = thread_number();
    if (fresh(first.site) != site || fresh(first.thread) <= thread) return;
    atomicMin(&first.thread, thread);
    if_first(first, thread, [&] {
        store(first.address, address);
        store(first.bounds.begin, begin);
        store(first.bounds.end, end);
        store(first.size, size);
        store(first.window, window_of(address));
        store(first.caller, 0U);
    });
}

// Follows a call of a library function, which has no line of the user's to report.
SUPPORT void __hk_returned(check_report *report, unsigned site) {
    check_fault &first = report->first;
    if_first(first, thread_number(), [&] {
        if (!fresh(first.caller)) store(first.caller, site);
    });
}

// Decides on an access that failed the test in line, and records it if it is refused.
SUPPORT unsigned __hk_allow(check_report *report, unsigned site, check_word address,
                            check_word begin, check_word end, unsigned size, unsigned alignment,
                            unsigned access) {
    check_bounds bounds = {begin, end};
    const bool is_excused = !begin && locate(report, address, bounds);
    const bool fits = holds(bounds, address) && size <= bounds.end - address;
    if ((is_excused || fits) && (address & (alignment - 1)) == 0 && !is_forbidden(address, access))
        return true;
    if (is_excused) bounds = {address, address + size};
    __hk_record(report, site, address, bounds.begin, bounds.end, size);
    return false;
}

// The bounds of a pointer that came from memory or through a call.
SUPPORT check_bounds __hk_bounds(const check_report *report, check_word pointer) {
    const check_bounds listed =
        check_pointer_bounds(report->regions, report->region_count, pointer);
    return listed.begin ? listed : published_bounds(report, pointer, true);
}

// A variable on the stack moves with the depth of its call, so a slot spans all of its places.
SUPPORT void __hk_publish(check_report *report, unsigned slot, check_word begin, check_word end) {
    check_bounds &span = report->published[slot];
    if (begin && begin < fresh(span.begin)) atomicMin(&span.begin, begin);
    if (begin && end > fresh(span.end)) atomicMax(&span.end, end);
}

// A refused load gives zero and a failed assert ends its thread, so a loop might never end.
SUPPORT unsigned __hk_must_stop(check_report *report, unsigned laps) {
    if (fresh(report->fault_count) ||
        (laps % LAPS_PER_HOST_POLL == 0 && fresh(report->mailbox->stop)))
        store(report->was_cut_short, 1U);
    return fresh(report->was_cut_short);
}
