#include "heap/epochs.h"

/* A rough birth, from bit 0: the epoch's number, the state's index, a one. */
#define NUMBER_BITS 17
#define NUMBERS (1u << NUMBER_BITS)
#define INDEXES (1u << (MW_SMALL_STAMP_BITS - NUMBER_BITS))
#define ROUGH (1u << MW_SMALL_STAMP_BITS)

/* A busy thread's epoch lasts from one sample to the next. */
#define READINGS 128
#define UNLIMITED UINT32_MAX
/* The clock is spared while there is credit. A sample earns one, so about one in MISS_PRICE can be missed. */
#define MISS_PRICE 500
#define MOST_CREDIT (4 * MISS_PRICE)

static int64_t credit = MISS_PRICE;
static bool forbidden;

static uint32_t rough_birth(unsigned index, uint32_t number)
{
    return ROUGH | index % INDEXES << NUMBER_BITS | number % NUMBERS;
}

void mw_epochs_turn(struct mw_epochs *epochs, unsigned index)
{
    uint32_t ending = epochs->rough_birth;
    bool may_spare = index < INDEXES && !MW_LOAD(forbidden) && MW_LOAD(credit) >= 0;
    MW_STORE(epochs->ends[(ending + 1) % MW_EPOCHS_KEPT], UINT64_MAX);
    MW_STORE(epochs->rough_birth, rough_birth(index, ending + 1));
    /* A full barrier: a block that gets the old number has left the allocator before the clock is read. */
    bool spared =
        !__atomic_exchange_n(&epochs->readings_left, may_spare ? READINGS : UNLIMITED, __ATOMIC_SEQ_CST);
    uint64_t now = mw_stamp_now();
    MW_STORE(epochs->ends[ending % MW_EPOCHS_KEPT], now);
    if (spared)
        MW_STORE(epochs->sparing_until, now);
}

unsigned mw_epochs_index(uint64_t rough_birth)
{
    return (rough_birth >> NUMBER_BITS) % INDEXES;
}

/* Numbers wrap, and an end can be overwritten meanwhile. Both only ever make the answer later. */
uint64_t mw_epochs_latest(const struct mw_epochs *epochs, uint64_t rough_birth)
{
    uint32_t current = MW_LOAD(epochs->rough_birth), age = (current - rough_birth) % NUMBERS;
    return MW_LOAD(epochs->ends[(current - MW_MIN(age, MW_EPOCHS_KEPT - 2)) % MW_EPOCHS_KEPT]);
}

bool mw_epochs_spared_since(const struct mw_epochs *epochs, uint64_t stamp)
{
    return !MW_LOAD(epochs->readings_left) || MW_LOAD(epochs->sparing_until) >= stamp;
}

void mw_epochs_count_sample(bool missed)
{
    if (missed || MW_LOAD(credit) < MOST_CREDIT)
        __atomic_add_fetch(&credit, missed ? -MISS_PRICE : 1, __ATOMIC_RELAXED);
}

void mw_epochs_forbid_sparing(struct mw_epochs *own)
{
    MW_STORE(forbidden, true);
    MW_STORE(own->readings_left, UNLIMITED);
}
