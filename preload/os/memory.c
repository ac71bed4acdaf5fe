#include "os/memory.h"

#include "os/sys.h"

#include <string.h>
#include <sys/mman.h>

#define ARENA_CHUNK_BYTES ((size_t)256 << 10)

void *mw_map(size_t bytes)
{
    long memory = mw_syscall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0)
        return nullptr;
    /* Our tables are sparse. The flag also keeps the mapping from merging with one of the host's. */
    mw_syscall(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
    return (void *)memory;
}

void *mw_map_wiped_on_fork(size_t bytes)
{
    void *memory = mw_map(bytes);
    if (memory)
        mw_syscall(SYS_madvise, memory, bytes, MADV_WIPEONFORK);
    return memory;
}

void mw_unmap(void *memory, size_t bytes)
{
    if (memory)
        mw_syscall(SYS_munmap, memory, bytes);
}

void mw_wipe(void *memory, size_t bytes)
{
    if (mw_syscall(SYS_madvise, memory, bytes, MADV_DONTNEED)) /* refused after the host's mlockall */
        memset(memory, 0, bytes);
}

void *mw_arena_take(struct mw_arena *arena, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    char *piece = arena->next;
    if (!piece || piece + bytes > arena->end) {
        size_t chunk_bytes = bytes > ARENA_CHUNK_BYTES ? MW_PAGE_UP(bytes) : ARENA_CHUNK_BYTES;
        piece = mw_map(chunk_bytes);
        if (!piece)
            return nullptr;
        arena->end = piece + chunk_bytes;
    }
    arena->next = piece + bytes;
    return piece;
}

char *mw_arena_copy(struct mw_arena *arena, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = mw_arena_take(arena, bytes);
    return copy ? memcpy(copy, text, bytes) : nullptr;
}
