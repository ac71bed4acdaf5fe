#include "hooks/next.h"

#include <dlfcn.h>
#include <stdckdint.h>
#include <string.h>

#define ALIGNMENT 16

alignas(ALIGNMENT) char mw_own_heap[MW_OWN_HEAP_BYTES];
static size_t own_heap_used;
static thread_local bool uses_own_heap;
static struct mw_allocator found;
static bool resolved;

extern MW_HIDDEN struct mw_next_entry __start_mw_next_entries[], __stop_mw_next_entries[];

long mw_arch_early_syscall(long number, ...);
/* Where entry.S sends the system calls that it does not watch. */
void *mw_next_syscall = (void *)mw_arch_early_syscall;

/* Zeroed, and never reused. The size lies before the block. */
static void *take_own(size_t bytes)
{
    size_t room = ALIGNMENT + (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t at = bytes < MW_OWN_HEAP_BYTES ? __atomic_fetch_add(&own_heap_used, room, __ATOMIC_RELAXED)
                                          : MW_OWN_HEAP_BYTES;
    if (at >= MW_OWN_HEAP_BYTES || room > MW_OWN_HEAP_BYTES - at)
        return nullptr;
    memcpy(mw_own_heap + at, &bytes, sizeof(bytes));
    return mw_own_heap + at + ALIGNMENT;
}

static void *early_malloc(size_t bytes)
{
    return uses_own_heap || !mw_next_resolve() ? take_own(bytes) : found.malloc(bytes);
}

static void early_free(void *block)
{
    if (mw_next_resolve())
        found.free(block);
}

static void *early_calloc(size_t count, size_t size)
{
    size_t bytes;
    if (!uses_own_heap && mw_next_resolve())
        return found.calloc(count, size);
    return ckd_mul(&bytes, count, size) ? nullptr : take_own(bytes);
}

static void *early_realloc(void *block, size_t bytes)
{
    if (!block)
        return early_malloc(bytes);
    return mw_next_resolve() ? found.realloc(block, bytes) : nullptr;
}

#define EARLY_ALLOCATOR { early_malloc, early_free, early_calloc, early_realloc }

struct mw_allocator mw_next = EARLY_ALLOCATOR;

void *mw_own_heap_realloc(void *block, size_t bytes)
{
    size_t old_bytes;
    memcpy(&old_bytes, (char *)block - ALIGNMENT, sizeof(old_bytes));
    void *moved = mw_next.malloc(bytes);
    return moved ? memcpy(moved, block, old_bytes < bytes ? old_bytes : bytes) : nullptr;
}

void mw_next_use_own_heap(bool own)
{
    uses_own_heap = own;
    mw_next = own ? (struct mw_allocator)EARLY_ALLOCATOR : found;
}

void *mw_next_find(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    /* A success clears the error. dlerror would too, but it takes gettext's lock, which the host may hold. */
    if (!address)
        (void)dlsym(RTLD_NEXT, "malloc");
    return address;
}

bool mw_next_resolved(void)
{
    return MW_LOAD(resolved);
}

bool mw_next_resolve(void)
{
    if (mw_next_resolved() || uses_own_heap)
        return mw_next_resolved();
    int host_errno = errno;
    uses_own_heap = true;
    found = (struct mw_allocator){ dlsym(RTLD_NEXT, "malloc"), dlsym(RTLD_NEXT, "free"),
                                   dlsym(RTLD_NEXT, "calloc"), dlsym(RTLD_NEXT, "realloc") };
    mw_next_syscall = dlsym(RTLD_NEXT, "syscall");
    for (struct mw_next_entry *entry = __start_mw_next_entries; entry < __stop_mw_next_entries; entry++)
        entry->address = mw_next_find(RTLD_NEXT, entry->name);
    MW_STORE(resolved, true);
    mw_next_use_own_heap(false);
    errno = host_errno;
    return true;
}

void *mw_next_address(struct mw_next_entry *entry)
{
    mw_next_resolve();
    return entry->address;
}
