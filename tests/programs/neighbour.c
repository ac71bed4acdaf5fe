/* A noisy neighbour: one thread spins and one sweeps the caches, until it is killed or its parent ends. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define SWEPT_BYTES ((size_t)128 << 20)

static void *spin(void *unused)
{
    for ([[maybe_unused]] volatile unsigned long turns = 0;; turns++)
        continue;
    return unused;
}

int main(void)
{
    static volatile char swept[SWEPT_BYTES];
    pthread_t spinner;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || pthread_create(&spinner, nullptr, spin, nullptr))
        return 1;
    for (size_t at = 0;; at = (at + 64) % SWEPT_BYTES)
        swept[at]++;
}
