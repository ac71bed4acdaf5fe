/* Threads that switch thousands of times a second, beside ones that do the same work in one go. */
#include "scenario.h"

#include <semaphore.h>

#define BYTES 65536
#define TURNS 12000
#define ACCESSES_A_TURN 12000

static sem_t turns[2];

static APART void *switching(void *side)
{
    void *block = calloc(1, BYTES);
    for (int turn = 0; turn < TURNS; turn++) {
        CHECK(!sem_wait(&turns[(uintptr_t)side]));
        hammer(block, BYTES, ACCESSES_A_TURN);
        CHECK(!sem_post(&turns[!side]));
    }
    free(block);
    return nullptr;
}

static APART void *steady(void *unused)
{
    void *block = calloc(1, BYTES);
    for (int turn = 0; turn < 2 * TURNS; turn++)
        hammer(block, BYTES, ACCESSES_A_TURN);
    free(block);
    return unused;
}

static void *switching_then_steady(void *unused)
{
    switching(nullptr);
    return steady(unused);
}

static void take_turns(void (*meanwhile)(void))
{
    CHECK(!sem_init(&turns[0], 0, 1) && !sem_init(&turns[1], 0, 0));
    pthread_t first = spawn(switching_then_steady, nullptr), second = spawn(switching, (void *)1);
    if (meanwhile)
        meanwhile();
    join(second);
    join(first);
}

static void plainly(void)
{
    take_turns(nullptr);
}

/* Each of these takes the descriptors of the bursts away. */
static void fork_and_set_user(void)
{
    usleep(400000);
    pid_t child = fork();
    if (!child) {
        usleep(200000);
        exit(0);
    }
    CHECK(!setuid(getuid()));
    expect_clean_exit(child);
}

static void interrupted(void)
{
    take_turns(fork_and_set_user);
}

SCENARIO_MAIN(SCENARIO(plainly), SCENARIO(interrupted))
