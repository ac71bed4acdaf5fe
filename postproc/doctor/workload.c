#include "doctor/workload.h"

#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

struct job {
    struct mw_workload size;
    uint64_t *far, *near;
    int worker_cpu; /* -1: not pinned */
};

struct mw_workload mw_workload_named(const char *name)
{
    if (!strcmp(name, "quick"))
        return (struct mw_workload){ 16 * MIB, 1000000 };
    long cache_bytes = strcmp(name, "large") ? 0 : sysconf(_SC_LEVEL3_CACHE_SIZE);
    size_t bytes = 64 * MIB;
    while (bytes < 512 * MIB && (long)bytes < 4 * cache_bytes)
        bytes *= 2;
    return (struct mw_workload){ bytes, 8000000 };
}

/* Returns the CPU's node, or -1. */
static int move_to(int cpu)
{
    cpu_set_t only;
    unsigned node = 0;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return sched_setaffinity(0, sizeof(only), &only) || syscall(SYS_getcpu, nullptr, &node, nullptr)
               ? -1
               : (int)node;
}

/* Pins this thread, and returns the last CPU of another node: the likeliest to be in another socket. */
static int spread_out(void)
{
    cpu_set_t allowed;
    int first = 0;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) || access("/sys/devices/system/node", F_OK))
        return -1;
    while (!CPU_ISSET(first, &allowed))
        first++;
    int home = move_to(first);
    for (int cpu = CPU_SETSIZE - 1; cpu > first; cpu--)
        if (CPU_ISSET(cpu, &allowed) && move_to(cpu) != home && move_to(first) == home)
            return cpu;
    sched_setaffinity(0, sizeof(allowed), &allowed);
    return -1;
}

/* Each address depends on the word before, so the loads can be neither overlapped nor prefetched. */
static void chase(const volatile uint64_t *words, struct mw_workload size)
{
    uint64_t state = 1, mask = size.bytes / sizeof(*words) - 1;
    for (size_t i = 0; i < size.loads; i++)
        state = state * 6364136223846793005u + words[state >> 32 & mask];
}

static void *work(void *argument)
{
    const struct job *job = argument;
    if (job->worker_cpu >= 0)
        move_to(job->worker_cpu);
    memset(job->near, 1, job->size.bytes);
    chase(job->far, job->size);
    chase(job->near, job->size);
    return nullptr;
}

bool mw_workload_run(struct mw_workload workload)
{
    struct job job = { workload, nullptr, nullptr, spread_out() };
    if (job.worker_cpu >= 0) {
        /* Replaces an inherited policy, and keeps NUMA balancing from moving the pages. */
        syscall(SYS_set_mempolicy, MPOL_LOCAL, nullptr, 0);
        fputs(MW_WORKLOAD_APART, stdout);
    }
    job.far = malloc(workload.bytes + MW_WORKLOAD_FAR_EXTRA_BYTES);
    job.near = malloc(workload.bytes);
    pthread_t worker;
    bool ran = job.far && job.near && memset(job.far, 1, workload.bytes) &&
               !pthread_create(&worker, nullptr, work, &job) && !pthread_join(worker, nullptr);
    free(job.far);
    free(job.near);
    return ran;
}
