/*
 * C++'s operators. The standard library's call malloc and free, where we see them, so they are simply passed
 * on and a new-handler or exception meets no frame of ours. Only an allocator's own operators, which skip
 * malloc, are tracked here.
 */
#include "heap/track.h"
#include "hooks/next.h"
#include "unwind/modules.h"

#include <dlfcn.h>
#include <stdlib.h>

enum route {
    UNDECIDED,
    PASSED_ON,
    TRACKED,
    BY_MALLOC
};

/* No operator takes more than three words, and spare ones do no harm. */
typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

struct cxx_operator {
    struct mw_next_entry *next;
    bool aligned; /* the second word is an alignment */
    int route;
};

static MW_COLD int decide(struct cxx_operator *entry)
{
    mw_thread_ready();
    uintptr_t next = (uintptr_t)mw_next_address(entry->next);
    const struct mw_module *allocator = mw_module_at((uintptr_t)mw_next.malloc);
    return entry->route = !next                                          ? BY_MALLOC
                          : allocator && allocator == mw_module_at(next) ? TRACKED
                                                                         : PASSED_ON;
}

MW_INLINE int route_of(struct cxx_operator *entry)
{
    return MW_LIKELY(entry->route) ? entry->route : decide(entry);
}

/* A C program may load C++ code privately, where we cannot see its library. Only that can throw bad_alloc. */
static MW_COLD void *fail_in_callers_library(const struct cxx_operator *entry, const void *caller,
                                             uintptr_t a, uintptr_t b, uintptr_t c)
{
    Dl_info where;
    const char *candidates[] = { dladdr(caller, &where) ? where.dli_fname : nullptr, "libstdc++.so.6",
                                 "libc++.so.1" };
    for (size_t i = 0; i < MW_COUNT(candidates); i++) {
        void *library = candidates[i] ? dlopen(candidates[i], RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        operator_function *function =
            library ? (operator_function *)mw_next_find(library, entry->next->name) : nullptr;
        if (library)
            dlclose(library);
        if (function && !mw_is_own_code((uintptr_t)function))
            return function(a, b, c);
    }
    return nullptr;
}

static void *allocate_plainly(const struct cxx_operator *entry, size_t bytes, size_t alignment)
{
    void *start = nullptr;
    bytes += !bytes;
    if (!entry->aligned)
        return malloc(bytes);
    return posix_memalign(&start, alignment < sizeof(void *) ? sizeof(void *) : alignment, bytes) ? nullptr
                                                                                                  : start;
}

static void leave_if_thrown(struct mw_thread **self)
{
    if (*self)
        mw_track_leave(*self);
}

/* A jump from the operator leads here, so its frame stands in the operator's place. */
static __attribute__((noinline)) void *allocate(uintptr_t bytes, uintptr_t b, uintptr_t c,
                                                struct cxx_operator *entry)
{
    __attribute__((cleanup(leave_if_thrown))) struct mw_thread *entered = mw_track_enter();
    void *start = entry->route == TRACKED ? ((operator_function *)entry->next->address)(bytes, b, c)
                                          : allocate_plainly(entry, bytes, b);
    struct mw_thread *self = entered;
    entered = nullptr;
    if (self)
        mw_track_allocated(self, start, bytes, MW_FRAME);
    else if (entry->route == TRACKED && mw_plan_wants(bytes))
        mw_plan_allocated(start, bytes, MW_FRAME);
    if (!start && entry->route == BY_MALLOC)
        start = fail_in_callers_library(entry, __builtin_return_address(0), bytes, b, c);
    MW_KEEP_FRAME();
    return start;
}

static __attribute__((noinline)) void *release(uintptr_t block, uintptr_t b, uintptr_t c,
                                               struct cxx_operator *entry)
{
    if (entry->route == BY_MALLOC)
        free((void *)block);
    else if (block)
        MW_FREE_TRACKED(((operator_function *)entry->next->address)(block, b, c), (void *)block);
    return nullptr;
}

#define OPERATOR(symbol, is_aligned, handler)                                                                \
    MW_NEXT_ENTRY(symbol);                                                                                   \
    MW_EXPORT void *symbol(uintptr_t a, uintptr_t b, uintptr_t c)                                            \
    {                                                                                                        \
        static struct cxx_operator entry = { &next_##symbol, is_aligned, UNDECIDED };                        \
        if (route_of(&entry) == PASSED_ON)                                                                   \
            return ((operator_function *)next_##symbol.address)(a, b, c);                                    \
        return handler(a, b, c, &entry);                                                                     \
    }

/* Each form comes for one object and for an array. */
#define NEW(arguments, is_aligned)                                                                           \
    OPERATOR(_Znwm##arguments, is_aligned, allocate)                                                         \
    OPERATOR(_Znam##arguments, is_aligned, allocate)
#define DELETE(arguments)                                                                                    \
    OPERATOR(_ZdlPv##arguments, false, release)                                                              \
    OPERATOR(_ZdaPv##arguments, false, release)

NEW(, false)
NEW(RKSt9nothrow_t, false)
NEW(St11align_val_t, true)
NEW(St11align_val_tRKSt9nothrow_t, true)
DELETE()
DELETE(m)
DELETE(RKSt9nothrow_t)
DELETE(St11align_val_t)
DELETE(mSt11align_val_t)
DELETE(St11align_val_tRKSt9nothrow_t)
