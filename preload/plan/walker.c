#include "plan/walker.h"

#include "runtime/process.h"
#include "runtime/slots.h"
#include "runtime/stacks.h"
#include "unwind/modules.h"
#include "unwind/paths.h"
#include "unwind/rules.h"

static thread_local struct mw_thread *walker;
static thread_local bool has_begun;
static pthread_key_t exit_key;

static void walker_ends(void *)
{
    struct mw_thread *self = mw_walker();
    walker = nullptr;
    if (!self)
        return;
    mw_slot_end(self->identity.slot);
    mw_roster_release(self);
}

void mw_walker_begin(const struct mw_birth *birth)
{
    has_begun = true;
    walker = mw_thread_claim(birth);
    pthread_setspecific(exit_key, walker);
}

static void adopt(struct mw_birth birth)
{
    has_begun = true;
    walker = nullptr;
    if (mw_slot_adopt(&birth))
        mw_walker_begin(&birth);
}

bool mw_walkers_start(const struct mw_birth *birth)
{
    if (!mw_threads_start() || !mw_paths_start() || pthread_key_create(&exit_key, walker_ends))
        return false;
    adopt(*birth);
    return true;
}

void mw_walkers_after_fork(void)
{
    struct mw_birth birth = mw_threads_after_fork();
    mw_slots_after_fork();
    mw_modules_after_fork();
    mw_rules_after_fork();
    adopt(birth);
}

struct mw_thread *mw_walker(void)
{
    if (MW_LOAD(mw_process.phase) != MW_PLACING)
        return nullptr;
    if (!has_begun)
        adopt((struct mw_birth){ .stack = mw_stack_guess() });
    /* A fork that ran no handlers has wiped the state, and may have left locks held. */
    return walker && walker->identity.tid && !walker->aside ? walker : nullptr;
}
