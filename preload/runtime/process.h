/* The life of one process image's recording: start, fork, exec, exit. */
#ifndef MW_RUNTIME_PROCESS_H
#define MW_RUNTIME_PROCESS_H

#include "mw_format.h"
#include "os/sys.h"

enum mw_phase {
    MW_UNSTARTED,
    MW_STARTING,
    MW_RECORDING,
    MW_PLACING,  /* a plan is applied and nothing is recorded */
    MW_FINISHED, /* or never begun: wrappers only pass calls on */
};

struct mw_process {
    int phase;
    uint64_t flags; /* MW_PROCESS_* */
    uint64_t pid, key;
    uint64_t paused_from_ns, paused_until_ns;
};

extern MW_HIDDEN struct mw_process mw_process;

/* From the first wrapper or the constructor, whichever comes first. */
void mw_process_start(void);
void mw_process_after_fork(void);

/* False in a vfork child, which shares our memory and must leave the recording alone. */
static inline bool mw_process_is_ours(void)
{
    return MW_LOAD(mw_process.phase) == MW_RECORDING && (uint64_t)mw_syscall(SYS_getpid) == mw_process.pid;
}

/* Whether threads are given slots. */
static inline bool mw_process_is_running(void)
{
    int phase = MW_LOAD(mw_process.phase);
    return phase == MW_RECORDING || phase == MW_PLACING;
}

static inline bool mw_process_paused_at(uint64_t time_ns)
{
    return time_ns >= MW_LOAD(mw_process.paused_from_ns) && time_ns < MW_LOAD(mw_process.paused_until_ns);
}

/* Like mw_aside, for work that must also run on a thread without a state. */
void mw_process_aside(void (*work)(void *), void *argument);
/* No CPUs if the kernel does not say. */
struct mw_affinity_record mw_process_affinity(uint64_t tid);

#endif
