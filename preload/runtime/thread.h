/* What the preload keeps for each thread, and how a wrapper gets at it. */
#ifndef MW_RUNTIME_THREAD_H
#define MW_RUNTIME_THREAD_H

#include "address.h"
#include "heap/epochs.h"
#include "heap/graves.h"
#include "os/lock.h"
#include "os/memory.h"
#include "output/stream.h"
#include "runtime/roster.h"
#include "source/source.h"
#include "source/touches.h"
#include "unwind/trail.h"

#define MW_ASIDE_STACK_BYTES (96u << 10)
#define MW_ASIDE_TIMES 4

enum mw_thread_state {
    MW_THREAD_WIPED, /* by a fork */
    MW_THREAD_READY,
    MW_THREAD_IN_ALLOCATOR,
    MW_THREAD_UNKNOWN, /* it has not entered a wrapper yet */
    MW_THREAD_IGNORED, /* it has ended, or is in our own code, or nothing is being recorded */
};

struct mw_stack {
    uintptr_t start, bytes;
};

struct mw_total {
    int64_t allocations, bytes;
};

/* Most of it is never touched. When a thread ends, the next one takes this over, file and totals included. */
struct mw_thread {
    int state;
    unsigned storm;
    uint64_t last_stamp;
    struct mw_stack stack; /* the part that holds frames */
    struct mw_arena arena;
    struct mw_sampler sampler;
    struct mw_epochs epochs;

    unsigned index; /* for mw_threads_at */
    int aside;      /* its private stack is in use */
    unsigned asides;
    struct mw_aside_time {
        uint64_t from, until;      /* in ticks */
    } aside_times[MW_ASIDE_TIMES]; /* the latest, and one that is under way */
    struct mw_stack owned;         /* the stack and TLS that we entered as ranges */
    struct mw_lock lock;           /* for the rings, the stream and all from here to `graves` */
    bool live;
    struct mw_thread_record identity;
    struct mw_affinity_record affinity;
    uint64_t own_samples;
    struct mw_touches touches;
    struct mw_stream stream;
    struct mw_decoder decoder;

    struct mw_graves graves[2]; /* small blocks apart, so that they do not push out the large */
    struct mw_trails trails;
    alignas(16) char aside_stack[MW_ASIDE_STACK_BYTES];
    struct mw_total totals[MW_MAX_SITES];
};

/* Never nullptr. Only `state` may be read unless that is READY or IN_ALLOCATOR. */
extern MW_HIDDEN thread_local struct mw_thread *mw_self;

/* Starts the process's recording, adopts the thread or notices a fork, as needed. nullptr: pass the call on.
 */
struct mw_thread *mw_thread_prepare(void);

MW_INLINE struct mw_thread *mw_thread_ready(void)
{
    struct mw_thread *self = mw_self;
    if (MW_LIKELY(self->state == MW_THREAD_READY))
        return self;
    return self->state == MW_THREAD_IGNORED ? nullptr : mw_thread_prepare();
}

/*
 * Runs slow work on the thread's private stack, with signals blocked, wrappers passing through and errno
 * kept. Only such work may take a lock.
 */
void mw_aside(struct mw_thread *self, void (*work)(struct mw_thread *self, void *argument), void *argument);
/* Own work lasts from now until the caller sets `until`. */
struct mw_aside_time *mw_thread_open_aside_time(struct mw_thread *self);
/* Whether a sample taken then is of our own work. */
bool mw_thread_was_aside(const struct mw_thread *thread, uint64_t ticks);

MW_INLINE bool mw_thread_has_samples(const struct mw_thread *thread)
{
    if (MW_LIKELY(thread->sampler.ring_count == 1))
        return MW_UNLIKELY(mw_ring_pending(&thread->sampler.rings[0]));
    for (unsigned i = 0; i < thread->sampler.ring_count; i++)
        if (MW_UNLIKELY(mw_ring_pending(&thread->sampler.rings[i])))
            return true;
    return false;
}

void mw_thread_settle_aside(struct mw_thread *self);

MW_INLINE void mw_thread_settle_own(struct mw_thread *self)
{
    if (mw_thread_has_samples(self))
        mw_thread_settle_aside(self);
}

/* How a thread came to be. */
struct mw_birth {
    uint64_t serial, slot, routine, flags;
    struct mw_stack stack;
    bool stack_is_ours; /* false if the program supplied it: it then belongs to that allocation */
};

/* Takes a state for the calling thread, as yet without events. nullptr when out of memory. */
struct mw_thread *mw_thread_claim(const struct mw_birth *birth);
/* Records the thread's start, once its source is open or has failed to. */
void mw_thread_announce(struct mw_thread *self, const struct mw_birth *birth, int source_err);
/* Claims, opens the chosen source and announces. */
void mw_thread_begin(const struct mw_birth *birth);
/* Reads its rings for the last time, closes them and frees the state. With signals blocked. */
void mw_thread_retire(struct mw_thread *thread, const char *name);
void mw_thread_ignore(void);
/* Adds a record to the calling thread's file; inside mw_aside. */
void mw_thread_add(struct mw_thread *self, enum mw_record_kind kind, const void *record, size_t fields);

bool mw_threads_start(void);
void mw_threads_settle_all(void);
/* In a forked child: forgets all threads and returns how the calling one should begin again. */
struct mw_birth mw_threads_after_fork(void);

#endif
