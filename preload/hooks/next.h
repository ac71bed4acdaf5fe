/* The definitions that our wrappers hide: the next in the loader's order, whoever provides them. */
#ifndef MW_HOOKS_NEXT_H
#define MW_HOOKS_NEXT_H

#include "os/sys.h"

#define MW_EXPORT __attribute__((visibility("default")))

/* Callable at any time: until they are resolved, they resolve themselves or use a heap of our own. */
struct mw_allocator {
    void *(*malloc)(size_t);
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
};

extern MW_HIDDEN struct mw_allocator mw_next;

/* False while the calling thread is already doing it. */
bool mw_next_resolve(void);
bool mw_next_resolved(void);
/* Keeps what libc and libunwind allocate for us at start-up out of the host's heap, which may be locked. */
void mw_next_use_own_heap(bool own);

#define MW_OWN_HEAP_BYTES (256u << 10)
extern MW_HIDDEN char mw_own_heap[MW_OWN_HEAP_BYTES];

MW_INLINE bool mw_in_own_heap(const void *block)
{
    return (uintptr_t)block - (uintptr_t)mw_own_heap < MW_OWN_HEAP_BYTES;
}

/* Moves a block out of our heap. */
void *mw_own_heap_realloc(void *block, size_t bytes);

/* dlsym that leaves no error behind for the host's dlerror to find. */
void *mw_next_find(void *handle, const char *name);

/*
 * MW_NEXT(name) is the next definition of a function that libc declares, looked up when the allocator is.
 * A lookup at first use could wait for the loader's lock, or run in a forked child or a signal handler.
 */
struct mw_next_entry {
    const char *name;
    void *address;
};

void *mw_next_address(struct mw_next_entry *entry);

#define MW_NEXT_ENTRY(symbol)                                                                                \
    __attribute__((section("mw_next_entries"), used,                                                         \
                   aligned(16))) static struct mw_next_entry next_##symbol = { #symbol, nullptr }
#define MW_NEXT_AS(type, symbol)                                                                             \
    ((type)(MW_LIKELY(next_##symbol.address) ? next_##symbol.address : mw_next_address(&next_##symbol)))
#define MW_NEXT(symbol) MW_NEXT_AS(typeof(&(symbol)), symbol)
/* For a system call that an allocator may make before we have started, and with its lock held. */
#define MW_NEXT_OR_RAW(symbol, ...)                                                                          \
    (mw_next_resolved() ? MW_NEXT(symbol)(__VA_ARGS__)                                                       \
                        : (int)mw_sys_as_libc(mw_syscall(SYS_##symbol, __VA_ARGS__)))

#endif
