/*
 * Calls that can make part of a live stack unreadable, as a guard for a fiber's stack carved from it. A trail
 * laid when other frames were there may pass through that part.
 */
#include "hooks/protect.h"

#include "hooks/next.h"
#include "runtime/thread.h"

#include <sys/mman.h>

#define INSTALLS_GUARD 102 /* MADV_GUARD_INSTALL */

MW_NEXT_ENTRY(mprotect);
MW_NEXT_ENTRY(pkey_mprotect);
MW_NEXT_ENTRY(madvise);

void mw_before_protecting(uintptr_t start, size_t bytes)
{
    for (unsigned i = 0; i < mw_threads_count(); i++) {
        struct mw_thread *thread = mw_threads_at(i);
        if (start < thread->stack.start + thread->stack.bytes && thread->stack.start < start + bytes)
            mw_trails_abandon(&thread->trails);
    }
}

MW_EXPORT int mprotect(void *start, size_t bytes, int protection)
{
    if (!(protection & PROT_READ))
        mw_before_protecting((uintptr_t)start, bytes);
    return MW_NEXT_OR_RAW(mprotect, start, bytes, protection);
}

MW_EXPORT int pkey_mprotect(void *start, size_t bytes, int protection, int key)
{
    mw_before_protecting((uintptr_t)start, bytes);
    return MW_NEXT_OR_RAW(pkey_mprotect, start, bytes, protection, key);
}

MW_EXPORT int madvise(void *start, size_t bytes, int advice)
{
    if (advice == INSTALLS_GUARD)
        mw_before_protecting((uintptr_t)start, bytes);
    return MW_NEXT_OR_RAW(madvise, start, bytes, advice);
}
