#include "plan/plan.h"

#include "heap/track.h"
#include "hooks/next.h"
#include "output/journal.h"
#include "plan/entries.h"
#include "plan/pins.h"
#include "plan/policy.h"
#include "plan/walker.h"
#include "runtime/process.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <sys/mman.h>

/* NOLINTNEXTLINE(misc-redundant-expression) */
static_assert(MW_PLAN_LEAST_BYTES == MW_MAPPED_BLOCK_BYTES, "the wrappers test one size for both");

/* In `verdicts`, beside the entry. */
#define LOOKED_UP 0x100

struct mw_plan_state mw_plan_state = { .least_unrecorded = UINT64_MAX };

static uint16_t (*verdicts)[MW_PLAN_GLOBAL]; /* by site and kind */
static struct {
    unsigned blocks;
    bool has_failed;
} progress[MW_PLAN_OBJECTS];
static bool variable_is_placed[MW_PLAN_PATHS];
static bool has_mappings, has_variables_waiting;
static long first_pid;

struct block {
    uintptr_t start;
    uint64_t bytes;
    enum mw_plan_kind kind;
    uint32_t site;
    unsigned entry; /* 0: look at the site */
    bool needs_touch;
};

static struct mw_thread *recorder_of(struct mw_thread *self)
{
    return MW_LOAD(mw_process.phase) == MW_PLACING ? nullptr : self;
}

static void fail(unsigned entry, const char *why)
{
    const struct mw_plan_object *object = &mw_plan->objects[entry - 1];
    if (!__atomic_exchange_n(&progress[entry - 1].has_failed, true, __ATOMIC_RELAXED))
        mw_plan_complain(object->line,
                         "a block of %.*s cannot be placed (%s); leaving such blocks alone. Try "
                         "another policy.",
                         object->name.length, object->name.chars, why);
}

static unsigned entry_of(const struct block *block)
{
    uint16_t *verdict = &verdicts[block->site][block->kind];
    if (!MW_LOAD(*verdict))
        MW_STORE(*verdict, LOOKED_UP | mw_entry_of_site(block->site, block->kind));
    return MW_LOAD(*verdict) & ~LOOKED_UP;
}

static void place(struct mw_thread *self, void *argument)
{
    const struct block *block = argument;
    unsigned entry = block->entry ? block->entry : entry_of(block);
    if (!entry)
        return;
    const struct mw_plan_object *object = &mw_plan->objects[entry - 1];
    unsigned turn = __atomic_fetch_add(&progress[entry - 1].blocks, 1, __ATOMIC_RELAXED);
    uint64_t ranges = mw_policy_ranges(object, block->bytes);
    bool is_mapping = block->kind != MW_PLAN_HEAP;
    struct mw_placed_block placed = { MW_PAGE_UP(block->start), MW_PAGE_DOWN(block->start + block->bytes),
                                      ranges, entry };
    if (placed.from >= placed.to) {
        fail(entry, "it has no whole page");
        return;
    }
    if (ranges > MW_PLAN_RANGES || !mw_placed_add(block->start, is_mapping, placed)) {
        fail(entry, "the process would have too many mappings");
        return;
    }
    /* Pieces of a mapping join again, as mremap needs, only if it had a page before it was cut. */
    if (block->needs_touch && ranges > 2)
        *(volatile char *)block->start = 0;
    int err = mw_policy_apply(recorder_of(self), object, block->start, block->bytes, turn);
    if (err) {
        mw_placed_undo(block->start, is_mapping);
        fail(entry, mw_text_error(err));
    }
}

static void consider(struct mw_thread *self, struct block block)
{
    if (block.entry || MW_LOAD(verdicts[block.site][block.kind]) != LOOKED_UP)
        mw_aside(self, place, &block);
}

void mw_plan_recorded(struct mw_thread *self, const void *start, uint64_t bytes, uint32_t site)
{
    if (MW_LOAD(mw_plan_state.is_active))
        consider(self, (struct block){ .start = (uintptr_t)start, .bytes = bytes, .site = site });
}

void *mw_plan_resized(void *start, uint64_t bytes, const uintptr_t *frame, unsigned entry)
{
    struct mw_thread *self = start ? mw_walker() : nullptr;
    if (self)
        consider(self, (struct block){ .start = (uintptr_t)start,
                                       .bytes = bytes,
                                       .site = mw_path_walked(self, frame, false),
                                       .entry = entry });
    return start;
}

void *mw_plan_allocated(void *start, uint64_t bytes, const uintptr_t *frame)
{
    return mw_plan_resized(start, bytes, frame, 0);
}

/* The thread's state, in either mode; nullptr inside the allocator or our own code. */
static struct mw_thread *current_thread(void)
{
    return mw_self->state == MW_THREAD_READY ? mw_self : mw_walker();
}

void mw_plan_mapped(void *start, uint64_t bytes, int protection, int flags, const uintptr_t *frame)
{
    if (!has_mappings || !MW_LOAD(mw_plan_state.is_active) || bytes < MW_PLAN_LEAST_BYTES ||
        !(flags & MAP_ANONYMOUS))
        return;
    struct mw_thread *self = current_thread();
    if (self)
        consider(self, (struct block){ .start = (uintptr_t)start,
                                       .bytes = MW_PAGE_UP(bytes),
                                       .kind = MW_PLAN_MMAP,
                                       .site = mw_path_walked(self, frame, false),
                                       .needs_touch = (protection & PROT_WRITE) && !(flags & MAP_HUGETLB) });
}

/* A library that is loaded later has its variables placed when the next thread is made. */
static void place_variables(struct mw_thread *self, void *)
{
    bool waiting = false;
    mw_modules_refresh();
    for (unsigned i = 0; i < mw_plan->path_count; i++) {
        const struct mw_plan_path *path = &mw_plan->paths[i];
        if (path->kind != MW_PLAN_GLOBAL || !mw_plan->objects[path->object].policy)
            continue;
        const struct mw_module *module = mw_entries_module(path->frames[0].module);
        uintptr_t start = module ? module->bias + path->frames[0].offset : 0;
        waiting |= !module;
        if (module && start >= module->start && start + path->bytes <= module->end &&
            !__atomic_exchange_n(&variable_is_placed[i], true, __ATOMIC_RELAXED))
            place(self, &(struct block){ .start = start,
                                         .bytes = path->bytes,
                                         .kind = MW_PLAN_GLOBAL,
                                         .entry = path->object + 1 });
    }
    MW_STORE(has_variables_waiting, waiting);
}

void mw_plan_thread_coming(void)
{
    if (!MW_LOAD(mw_plan_state.is_active))
        return;
    mw_pins_creating();
    struct mw_thread *self = MW_LOAD(has_variables_waiting) ? current_thread() : nullptr;
    if (self)
        mw_aside(self, place_variables, nullptr);
}

void mw_plan_thread_begins(const struct mw_birth *birth)
{
    if (MW_LOAD(mw_plan_state.is_active))
        mw_pins_apply(birth->slot);
    if (MW_LOAD(mw_process.phase) == MW_PLACING)
        mw_walker_begin(birth);
}

bool mw_plan_is_all(void)
{
    const char *source = mw_setting_text(MW_SET_SOURCE);
    return mw_setting_text(MW_SET_PLAN) && source && mw_setting_is(source, "none");
}

bool mw_plan_start(struct mw_thread *first, const struct mw_birth *birth)
{
    if (!mw_setting_text(MW_SET_PLAN) || !mw_entries_load())
        return false;
    verdicts = mw_map(MW_MAX_SITES * sizeof(*verdicts));
    if (!verdicts || (!first && !mw_walkers_start(birth))) {
        mw_say("out of address space for its tables; running without the plan. Raise ulimit -v.");
        return false;
    }
    for (unsigned i = 0; i < mw_plan->path_count; i++)
        has_mappings |= mw_plan->paths[i].kind == MW_PLAN_MMAP;
    first_pid = mw_syscall(SYS_getpid);
    /* Only then does a free look at its block's size. */
    mw_heap.stamped = true;
    mw_pins_start();
    place_variables(first, nullptr);
    MW_STORE(mw_plan_state.is_active, true);
    if (!first)
        MW_STORE(mw_plan_state.least_unrecorded, MW_PLAN_LEAST_BYTES);
    if (!first && !mw_setting_number(MW_SET_QUIET))
        mw_say("applying %s, recording nothing", mw_setting_text(MW_SET_PLAN));
    return true;
}

void mw_plan_pass_the_rest(void)
{
    MW_STORE(mw_plan_state.passed_below, MW_PLAN_LEAST_BYTES);
    MW_STORE(mw_placed.passed_below, (uintptr_t)mw_own_heap);
}

static void after_fork(void)
{
    if (MW_LOAD(mw_plan_state.is_active))
        mw_pins_after_fork();
    if (MW_LOAD(mw_process.phase) == MW_PLACING)
        mw_walkers_after_fork();
}

void mw_plan_watch_forks(void)
{
    if (mw_plan_state.is_active)
        pthread_atfork(nullptr, nullptr, after_fork);
}

static void stop(void *)
{
    MW_STORE(mw_plan_state.is_active, false);
    MW_STORE(mw_plan_state.least_unrecorded, UINT64_MAX);
    mw_placed_release_range(nullptr, (uintptr_t)1 << MW_ARCH_ADDRESS_BITS);
    mw_plan_complain(1,
                     "the program installs a seccomp filter, which could kill it for a system call of ours; "
                     "placing nothing more. Turn its sandbox off to use a plan.");
    if (MW_LOAD(mw_process.phase) == MW_PLACING)
        MW_STORE(mw_process.phase, MW_FINISHED);
}

void mw_plan_stop(void)
{
    if (MW_LOAD(mw_plan_state.is_active))
        mw_process_aside(stop, nullptr);
}

static void report_unmatched(void *)
{
    for (unsigned i = 0; i < mw_plan->object_count; i++) {
        const struct mw_plan_object *object = &mw_plan->objects[i];
        if (object->policy && !MW_LOAD(progress[i].blocks))
            mw_plan_complain(object->line,
                             "no block of 128 KiB or more matched %.*s in this process, so the entry did "
                             "nothing. If it is stale, make a new plan.",
                             object->name.length, object->name.chars);
    }
}

void mw_plan_finish(void)
{
    if (MW_LOAD(mw_plan_state.is_active) && mw_syscall(SYS_getpid) == first_pid)
        mw_process_aside(report_unmatched, nullptr);
}
