/* A mutex that is zero when free. Take it only with signals blocked, so that its holder always finishes. */
#ifndef MW_OS_LOCK_H
#define MW_OS_LOCK_H

#include "os/sys.h"

struct mw_lock {
    int word; /* 1: held; 2: held, and someone may be waiting */
};

static inline bool mw_try_lock(struct mw_lock *lock)
{
    int unheld = 0;
    return __atomic_compare_exchange_n(&lock->word, &unheld, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void mw_lock(struct mw_lock *lock)
{
    if (mw_try_lock(lock))
        return;
    while (__atomic_exchange_n(&lock->word, 2, __ATOMIC_ACQUIRE))
        mw_sys_wait(&lock->word, 2, 0);
}

static inline void mw_unlock(struct mw_lock *lock)
{
    if (__atomic_exchange_n(&lock->word, 0, __ATOMIC_RELEASE) == 2)
        mw_sys_wake(&lock->word);
}

/* For a forked child, where the holder no longer exists. True if it was held. */
static inline bool mw_lock_reset(struct mw_lock *lock)
{
    return __atomic_exchange_n(&lock->word, 0, __ATOMIC_RELAXED);
}

#endif
