/* Creating, joining and detaching threads. A thread that we miss here is adopted by its first wrapper. */
#include "heap/track.h"
#include "hooks/next.h"
#include "plan/walker.h"
#include "runtime/drain.h"
#include "runtime/process.h"
#include "runtime/slots.h"
#include "runtime/stacks.h"

#include <threads.h>

MW_NEXT_ENTRY(pthread_create);
MW_NEXT_ENTRY(pthread_join);
MW_NEXT_ENTRY(pthread_tryjoin_np);
MW_NEXT_ENTRY(pthread_timedjoin_np);
MW_NEXT_ENTRY(pthread_clockjoin_np);
MW_NEXT_ENTRY(pthread_detach);
MW_NEXT_ENTRY(thrd_create);
MW_NEXT_ENTRY(thrd_join);
MW_NEXT_ENTRY(thrd_detach);

static __attribute__((noinline)) void begin(struct mw_slot *slot)
{
    if (!mw_process_is_running())
        return;
    mw_slot_set_handle(slot, slot->birth.serial, pthread_self());
    slot->birth.stack = mw_stack_created(slot->stack_bytes);
    mw_plan_thread_begins(&slot->birth);
    mw_thread_begin(&slot->birth);
}

/* Each ends in a jump, so no frame of ours stays on the thread's stack. */
static void *start_posix_thread(void *argument)
{
    struct mw_slot *slot = argument;
    begin(slot);
    return ((void *(*)(void *))slot->birth.routine)(slot->argument);
}

static int start_c11_thread(void *argument)
{
    struct mw_slot *slot = argument;
    begin(slot);
    return ((thrd_start_t)slot->birth.routine)(slot->argument);
}

/* nullptr: the thread goes unwrapped. */
static struct mw_slot *prepare(const pthread_attr_t *attr, uintptr_t routine, void *argument)
{
    if ((!mw_thread_ready() && !mw_walker()) || !mw_process_is_running())
        return nullptr;
    mw_plan_thread_coming();
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    int detach_state = PTHREAD_CREATE_JOINABLE;
    void *given_stack = nullptr;
    size_t given_bytes = 0;
    pthread_attr_getdetachstate(attr ? attr : &defaults, &detach_state);
    pthread_attr_getstack(attr ? attr : &defaults, &given_stack, &given_bytes);
    struct mw_slot *slot = mw_slot_take(detach_state == PTHREAD_CREATE_DETACHED);
    if (slot) {
        pthread_attr_getstacksize(attr ? attr : &defaults, &slot->stack_bytes);
        /* glibc keeps the stack's top, and gives its base by subtracting, even from a null one. */
        slot->birth.stack_is_ours = !((uintptr_t)given_stack + given_bytes);
        slot->birth.routine = routine;
        slot->argument = argument;
        mw_heap.stamped = true;
        mw_drain_hurry();
    }
    pthread_attr_destroy(&defaults);
    return slot;
}

/* The new thread may already have freed the memory that holds its handle, so that is only peeked at. */
static void created(struct mw_slot *slot, uint64_t serial, const pthread_t *place)
{
    pthread_t handle;
    if (!place)
        mw_slot_release(slot);
    else if (!MW_LOAD(slot->handle) && mw_sys_peek(&handle, (uintptr_t)place, sizeof(handle)))
        mw_slot_set_handle(slot, serial, handle);
    mw_signal_source_reclaim();
}

MW_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attr, void *(*routine)(void *),
                             void *argument)
{
    struct mw_slot *slot = prepare(attr, (uintptr_t)routine, argument);
    if (!slot)
        return MW_NEXT(pthread_create)(handle, attr, routine, argument);
    uint64_t serial = slot->birth.serial;
    int err = MW_NEXT(pthread_create)(handle, attr, start_posix_thread, slot);
    created(slot, serial, err ? nullptr : handle);
    return err;
}

MW_EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct mw_slot *slot = prepare(nullptr, (uintptr_t)routine, argument);
    if (!slot)
        return MW_NEXT(thrd_create)(handle, routine, argument);
    uint64_t serial = slot->birth.serial;
    int result = MW_NEXT(thrd_create)(handle, start_c11_thread, slot);
    created(slot, serial, result == thrd_success ? handle : nullptr);
    return result;
}

static struct mw_slot *slot_of(pthread_t handle)
{
    return mw_process_is_running() && mw_self->state != MW_THREAD_WIPED ? mw_slot_find(handle) : nullptr;
}

/* Both families return 0 for success. */
#define RETURN_AFTER(call, handle, on_success)                                                               \
    do {                                                                                                     \
        struct mw_slot *slot = slot_of(handle);                                                              \
        int result = call;                                                                                   \
        if (slot && !result && mw_process_is_running())                                                      \
            on_success(slot);                                                                                \
        return result;                                                                                       \
    } while (0)

MW_EXPORT int pthread_join(pthread_t handle, void **value)
{
    RETURN_AFTER(MW_NEXT(pthread_join)(handle, value), handle, mw_slot_release);
}

MW_EXPORT int pthread_tryjoin_np(pthread_t handle, void **value)
{
    RETURN_AFTER(MW_NEXT(pthread_tryjoin_np)(handle, value), handle, mw_slot_release);
}

MW_EXPORT int pthread_timedjoin_np(pthread_t handle, void **value, const struct timespec *until)
{
    RETURN_AFTER(MW_NEXT(pthread_timedjoin_np)(handle, value, until), handle, mw_slot_release);
}

MW_EXPORT int pthread_clockjoin_np(pthread_t handle, void **value, clockid_t clock,
                                   const struct timespec *until)
{
    RETURN_AFTER(MW_NEXT(pthread_clockjoin_np)(handle, value, clock, until), handle, mw_slot_release);
}

MW_EXPORT int pthread_detach(pthread_t handle)
{
    RETURN_AFTER(MW_NEXT(pthread_detach)(handle), handle, mw_slot_detach);
}

MW_EXPORT int thrd_join(thrd_t handle, int *value)
{
    RETURN_AFTER(MW_NEXT(thrd_join)(handle, value), handle, mw_slot_release);
}

MW_EXPORT int thrd_detach(thrd_t handle)
{
    RETURN_AFTER(MW_NEXT(thrd_detach)(handle), handle, mw_slot_detach);
}
