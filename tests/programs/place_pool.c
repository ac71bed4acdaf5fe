/* A pool of threads takes jobs from one queue. A job reads any part of the input and uses its thread's
 * scratch. */
#include "team.h"

#include <stdatomic.h>

#define JOBS 40

static char *input;
static atomic_int next_job;
static pthread_barrier_t round_over;

static void serve(int)
{
    char *scratch = malloc(PART_BYTES);
    touch(scratch, PART_BYTES);
    for (int job; (job = next_job++) < JOBS;) {
        use_briefly(input + job % WORKERS * PART_BYTES, PART_BYTES, JOBS / WORKERS);
        use_briefly(scratch, PART_BYTES, JOBS / WORKERS);
        pthread_barrier_wait(&round_over); /* or the scheduler would decide how many jobs each node gets */
    }
    free(scratch);
}

int main(void)
{
    input = malloc(ARRAY_BYTES);
    touch(input, ARRAY_BYTES);
    pthread_barrier_init(&round_over, nullptr, WORKERS);
    run_team(serve);
    return 0;
}
