#include "runtime/stacks.h"

#include "heap/ranges.h"
#include "heap/track.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#define LARGEST_FIRST_STACK ((uintptr_t)16 << 30)
/* How far a thread that we did not create is assumed to reach below where we first met it. */
#define GUESSED_DEPTH (256u << 10)
/* How much stack fork and its handlers write on either side of ours. */
#define FORK_DEPTH 2048
#define LARGEST_STATIC_TLS ((uintptr_t)4 << 30)

static uintptr_t tls_bytes;

/* glibc puts the thread's descriptor at the top of the stack's mapping, with static TLS below it. */
struct mw_stack mw_stack_created(size_t bytes)
{
    uintptr_t pointer = mw_arch_thread_pointer(), start = pointer + MW_ARCH_TCB_BYTES - bytes;
    return (struct mw_stack){ start, pointer - start };
}

struct mw_stack mw_stack_guess(void)
{
    uintptr_t here = (uintptr_t)MW_FRAME, pointer = mw_arch_thread_pointer();
    if (mw_syscall(SYS_gettid) != mw_syscall(SYS_getpid)) {
        bool below_descriptor = pointer - here < tls_bytes + GUESSED_DEPTH;
        return (struct mw_stack){ here - GUESSED_DEPTH,
                                  below_descriptor ? pointer - here + GUESSED_DEPTH : 0 };
    }
    struct rlimit limit = { 0, 0 };
    mw_syscall(SYS_prlimit64, 0, RLIMIT_STACK, 0, &limit);
    uintptr_t bytes = limit.rlim_cur < LARGEST_FIRST_STACK ? limit.rlim_cur : LARGEST_FIRST_STACK;
    /* The program's name is the topmost thing on the first stack. */
    uintptr_t end = getauxval(AT_EXECFN) & ~(uintptr_t)7;
    if (end - here > bytes) /* the loader was run by hand, and has moved it */
        end = getauxval(AT_RANDOM) & ~(uintptr_t)7;
    return (struct mw_stack){ end - bytes, bytes };
}

static void add(struct mw_thread *self, uintptr_t start, uintptr_t end, enum mw_site_kind kind,
                uintptr_t routine)
{
    uint32_t site = mw_site_derive(0, routine, kind, 0, nullptr);
    struct mw_range range = { start, end, { start, end - start, mw_stamp_now(), site }, 0 };
    mw_track_count(self, site, 1, (int64_t)(end - start));
    mw_ranges_add(&range);
}

static void add_tls(struct mw_thread *self, void *)
{
    uintptr_t pointer = mw_arch_thread_pointer();
    add(self, pointer - tls_bytes, pointer + MW_ARCH_TCB_BYTES, MW_SITE_TLS, 0);
}

void mw_stacks_add(struct mw_thread *self, const struct mw_birth *birth)
{
    struct mw_stack stack = birth->stack;
    self->owned = (struct mw_stack){ 0, 0 };
    if (!birth->stack_is_ours || !stack.bytes)
        return;
    uintptr_t end = stack.start + stack.bytes;
    /* A guessed stack may reach into a neighbour: claim only the part that is certain. */
    uintptr_t start =
        birth->flags & MW_THREAD_ADOPTED ? MW_PAGE_DOWN(stack.start + GUESSED_DEPTH) : stack.start;
    bool holds_tls = end == mw_arch_thread_pointer();
    add(self, start, holds_tls ? end - tls_bytes : end, MW_SITE_STACK, birth->routine);
    if (holds_tls) {
        add_tls(self, nullptr);
        self->owned = (struct mw_stack){ start, end + MW_ARCH_TCB_BYTES - start };
    }
}

void mw_stacks_remove(struct mw_thread *thread)
{
    mw_ranges_remove(thread->owned.start, thread->owned.start + thread->owned.bytes, &thread->graves[1]);
}

static void record_touched(struct mw_thread *first, uintptr_t start, uintptr_t end)
{
    mw_track_touched(first, (struct mw_touch_record){ .time_ns = first->identity.time_ns,
                                                      .start = start,
                                                      .bytes = end - start,
                                                      .ip = getauxval(AT_ENTRY) + 1,
                                                      .kind = MW_TOUCH_POPULATED });
}

void mw_stacks_record_first_touches(struct mw_thread *first, uintptr_t fork_frame)
{
    uintptr_t pointer = mw_arch_thread_pointer(), top = first->stack.start + first->stack.bytes;
    if (fork_frame)
        record_touched(first, fork_frame - FORK_DEPTH, fork_frame + FORK_DEPTH);
    else
        record_touched(first, top - (first->stack.bytes < GUESSED_DEPTH ? first->stack.bytes : GUESSED_DEPTH),
                       top);
    record_touched(first, pointer - MW_PAGE_BYTES / 2, pointer + MW_ARCH_TCB_BYTES);
}

static int note_tls(struct dl_phdr_info *module, size_t, void *)
{
    uintptr_t below = mw_arch_thread_pointer() - (uintptr_t)module->dlpi_tls_data, own_bytes = 0;
    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            own_bytes = module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    /* Static blocks adjoin one another; one that lies apart was allocated by itself. */
    if (module->dlpi_tls_data && below > tls_bytes && below < LARGEST_STATIC_TLS &&
        below - tls_bytes <= own_bytes + MW_PAGE_BYTES)
        tls_bytes = below;
    return 0;
}

void mw_stacks_measure_tls(struct mw_thread *self)
{
    dl_iterate_phdr(note_tls, nullptr);
    mw_aside(self, add_tls, nullptr);
}
