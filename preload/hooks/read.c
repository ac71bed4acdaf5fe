/*
 * Calls in which the kernel fills a buffer. It may touch those pages first, and an ordinary user's events
 * show no fault inside a system call, so the range is recorded as evidence.
 */
#include "heap/track.h"
#include "hooks/next.h"
#include "runtime/process.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Less than this shares its pages with other data, and libc copies it from a buffer of its own. */
#define LEAST_BYTES (4 * MW_PAGE_BYTES)

MW_INLINE bool needs_evidence(size_t bytes)
{
    return bytes >= LEAST_BYTES &&
           (mw_process.flags & (MW_PROCESS_TOUCHES | MW_PROCESS_KERNEL_TOUCHES)) == MW_PROCESS_TOUCHES;
}

static void filled(const void *buffer, ssize_t bytes, const void *caller)
{
    struct mw_thread *self = bytes >= (ssize_t)LEAST_BYTES ? mw_thread_ready() : nullptr;
    if (!self)
        return;
    uint64_t hash = (MW_PAGE_DOWN(buffer) ^ (uint64_t)bytes / MW_PAGE_BYTES << 40) * MW_GOLDEN;
    uint64_t *seen = &self->touches.ranges_read_into[(hash >> 32) % MW_COUNT(self->touches.ranges_read_into)];
    if (*seen == hash)
        return;
    *seen = hash;
    mw_track_touched(self, (struct mw_touch_record){ .time_ns = mw_now_ns(),
                                                     .start = (uintptr_t)buffer,
                                                     .bytes = bytes,
                                                     .ip = (uintptr_t)caller,
                                                     .kind = MW_TOUCH_READ_INTO });
}

/* The result counts units of `unit_bytes`, and at most `units` are asked for. */
/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are not expressions */
#define READING(type, name, unit_bytes, parameters, arguments)                                               \
    MW_NEXT_ENTRY(name);                                                                                     \
    MW_EXPORT type name parameters                                                                           \
    {                                                                                                        \
        if (!needs_evidence(units * (unit_bytes)))                                                           \
            return MW_NEXT(name) arguments;                                                                  \
        type result = MW_NEXT(name) arguments;                                                               \
        filled(buffer, (ssize_t)(result * (unit_bytes)), __builtin_return_address(0));                       \
        return result;                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
READING(ssize_t, read, 1, (int fd, void *buffer, size_t units), (fd, buffer, units))
READING(ssize_t, pread, 1, (int fd, void *buffer, size_t units, off_t at), (fd, buffer, units, at))
READING(ssize_t, pread64, 1, (int fd, void *buffer, size_t units, off64_t at), (fd, buffer, units, at))
READING(ssize_t, recv, 1, (int fd, void *buffer, size_t units, int flags), (fd, buffer, units, flags))
READING(size_t, fread, size, (void *buffer, size_t size, size_t units, FILE *file), (buffer, size, units, file))
/* clang-format on */
