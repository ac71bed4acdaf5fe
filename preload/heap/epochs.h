/*
 * Reading the clock costs as much as the rest of a malloc, so a thread reads it only so often between two
 * settlings, which is its epoch. Further small blocks get a rough birth, which names the thread and the
 * epoch, and leave no grave. Other threads' samples of such short-lived blocks are then missed, and if that
 * happens often every thread goes back to the clock.
 */
#ifndef MW_HEAP_EPOCHS_H
#define MW_HEAP_EPOCHS_H

#include "heap/block.h"

#define MW_EPOCHS_KEPT 256

struct mw_epochs {
    uint32_t readings_left;
    uint32_t rough_birth;
    uint64_t sparing_until;        /* a stamp: the end of the last epoch that ran out of readings */
    uint64_t ends[MW_EPOCHS_KEPT]; /* stamps */
};

/* By the thread itself. It may undo a refill by another, which the next one makes good. */
MW_INLINE bool mw_epochs_take_reading(struct mw_epochs *epochs)
{
    uint32_t left = MW_LOAD(epochs->readings_left);
    if (MW_UNLIKELY(left))
        MW_STORE(epochs->readings_left, left - 1);
    return left;
}

/* For a block out of the table, which extends the top bit of a rough birth. No stamp is that high. */
static inline bool mw_block_is_rough(const struct mw_block *block)
{
    return (int64_t)block->born < 0;
}

/* As a thread takes state number `index`, and from then on with its lock held. */
void mw_epochs_turn(struct mw_epochs *epochs, unsigned index);

/* The state whose epochs date this rough birth. */
unsigned mw_epochs_index(uint64_t rough_birth);
/* A stamp that is no earlier than the birth; UINT64_MAX while its epoch lasts. */
uint64_t mw_epochs_latest(const struct mw_epochs *epochs, uint64_t rough_birth);
/* Whether the thread may have freed a block after `stamp` and left no grave. */
bool mw_epochs_spared_since(const struct mw_epochs *epochs, uint64_t stamp);

/* Counts a sample, which the clock might have saved if it is `missed`. */
void mw_epochs_count_sample(bool missed);
/* The caller always reads the clock from now on, and other threads from their next epoch. */
void mw_epochs_forbid_sparing(struct mw_epochs *own);

#endif
