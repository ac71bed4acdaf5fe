/* The kernel, called raw: errno stays as it is, and nothing here is a cancellation point. */
#ifndef MW_OS_SYS_H
#define MW_OS_SYS_H

#include "arch.h"

#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>

/* 2^64 over the golden ratio: a product with it has well mixed high bits. */
#define MW_GOLDEN 0x9e3779b97f4a7c15u
#define MW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MW_INLINE static inline __attribute__((always_inline))
#define MW_COLD __attribute__((cold, noinline))
#define MW_HIDDEN __attribute__((visibility("hidden")))
#define MW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define MW_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define MW_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

#define MW_PAGE_SHIFT 12
#define MW_PAGE_BYTES ((uintptr_t)1 << MW_PAGE_SHIFT)
#define MW_PAGE_DOWN(address) ((uintptr_t)(address) & ~(MW_PAGE_BYTES - 1))
#define MW_PAGE_UP(address) MW_PAGE_DOWN((uintptr_t)(address) + MW_PAGE_BYTES - 1)

/* mw_syscall(SYS_name, arguments...) returns the result or -errno. */
#define mw_syscall(...) MW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define MW_SYSCALL_PADDED(n, a, b, c, d, e, f, ...)                                                          \
    mw_arch_syscall(n, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Turns a raw result into libc's convention. */
long mw_sys_as_libc(long result);

/* Reads a small file as a terminated string without its last newline. Returns its length or -errno. */
long mw_sys_read_text(const char *path, char *text, size_t room);
/* The last number in such a file, or 0. */
uint64_t mw_sys_read_number(const char *path);
/* Calls `visit` for each name in a folder, dot names aside. */
int mw_sys_list_folder(const char *path, void (*visit)(const char *name, void *context), void *context);
int mw_sys_write_all(int fd, const void *data, size_t bytes);

/* Copies memory that may be unmapped at any moment. Returns how many bytes from the start were readable. */
size_t mw_sys_peek(void *out, uintptr_t address, size_t bytes);

/* Returns the signal mask to restore. */
uint64_t mw_sys_block_signals(void);
void mw_sys_restore_signals(uint64_t mask);
/* Waits at most that long for a blocked signal. Returns its number or -errno. */
long mw_sys_take_signal(int number, uint64_t timeout_ns);

/* Sleeps while *word is `value`, for at most timeout_ns unless that is 0. */
void mw_sys_wait(int *word, int value, uint64_t timeout_ns);
void mw_sys_wake(int *word);

#endif
