/*
 * One thread fills three arrays, then four threads each work on their own quarter. Linux puts a page on the
 * node of the thread that touches it first, so most of the work is on remote memory.
 *
 *   triad          the fault
 *   triad fixed    each worker fills the quarter that it will use
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKERS = 4,
    LENGTH = 16 << 20,
    ROUNDS = 60,
};

struct part {
    size_t begin, end;
};

static double *sums, *bases, *steps;

static void *fill(void *argument)
{
    const struct part *part = argument;
    for (size_t i = part->begin; i < part->end; i++) {
        sums[i] = 0;
        bases[i] = (double)i;
        steps[i] = 2;
    }
    return nullptr;
}

static void *compute(void *argument)
{
    const struct part *part = argument;
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = part->begin; i < part->end; i++)
            sums[i] += bases[i] + round * steps[i];
    return nullptr;
}

static void run_in_parallel(void *(*work)(void *))
{
    pthread_t threads[WORKERS];
    struct part parts[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        parts[i] = (struct part){ i * LENGTH / WORKERS, (i + 1) * LENGTH / WORKERS };
        if (pthread_create(&threads[i], nullptr, work, &parts[i]))
            abort();
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], nullptr);
}

int main(int argc, char **argv)
{
    sums = malloc(LENGTH * sizeof(double));
    bases = malloc(LENGTH * sizeof(double));
    steps = malloc(LENGTH * sizeof(double));
    if (!sums || !bases || !steps)
        abort();

    if (argc > 1 && !strcmp(argv[1], "fixed"))
        run_in_parallel(fill);
    else
        fill(&(struct part){ 0, LENGTH });
    run_in_parallel(compute);

    printf("last sum: %.0f\n", sums[LENGTH - 1]);
    free(sums);
    free(bases);
    free(steps);
    return 0;
}
