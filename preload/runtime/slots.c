#include "runtime/slots.h"

#define MAX_SLOTS 131072

static struct mw_slot *slots;
static unsigned used, lowest_free;
static uint64_t serials;
static struct mw_lock lock;

static uint64_t enter(void)
{
    uint64_t mask = mw_sys_block_signals();
    mw_lock(&lock);
    return mask;
}

static void leave(uint64_t mask)
{
    mw_unlock(&lock);
    mw_sys_restore_signals(mask);
}

struct mw_slot *mw_slot_take(bool detached)
{
    uint64_t mask = enter();
    if (!slots)
        slots = mw_map(MAX_SLOTS * sizeof(*slots));
    while (slots && lowest_free < used && slots[lowest_free].taken)
        lowest_free++;
    struct mw_slot *slot = slots && lowest_free < MAX_SLOTS ? &slots[lowest_free] : nullptr;
    if (slot) {
        *slot = (struct mw_slot){ .birth = { .serial = serials++, .slot = lowest_free },
                                  .taken = true,
                                  .detached = detached };
        MW_STORE(used, used + (lowest_free == used));
    }
    leave(mask);
    return slot;
}

bool mw_slot_adopt(struct mw_birth *birth)
{
    struct mw_slot *slot = mw_slot_take(true);
    if (slot) {
        birth->serial = slot->birth.serial;
        birth->slot = slot->birth.slot;
    }
    return slot;
}

void mw_slot_set_handle(struct mw_slot *slot, uint64_t serial, pthread_t handle)
{
    uint64_t mask = enter();
    if (slot->taken && slot->birth.serial == serial && !slot->handle)
        MW_STORE(slot->handle, handle);
    leave(mask);
}

struct mw_slot *mw_slot_find(pthread_t handle)
{
    unsigned count = MW_LOAD(used);
    for (unsigned i = 0; i < count; i++)
        if (MW_LOAD(slots[i].handle) == handle)
            return &slots[i];
    return nullptr;
}

static void finish(struct mw_slot *slot, bool detached, bool ended)
{
    uint64_t mask = enter();
    slot->detached |= detached;
    slot->ended |= ended;
    if (slot->detached && slot->ended) {
        MW_STORE(slot->handle, 0);
        slot->taken = false;
        if (slot - slots < lowest_free)
            lowest_free = slot - slots;
    }
    leave(mask);
}

void mw_slot_release(struct mw_slot *slot)
{
    finish(slot, true, true);
}

void mw_slot_detach(struct mw_slot *slot)
{
    finish(slot, true, false);
}

void mw_slot_end(uint64_t number)
{
    finish(&slots[number], false, true);
}

void mw_slots_after_fork(void)
{
    mw_lock_reset(&lock);
    used = lowest_free = 0;
    serials = 0;
}
