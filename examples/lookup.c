/*
 * Four threads look keys up all over one table, which the main thread filled. No placement makes that local,
 * but with every page on one node, that node's memory serves all the threads alone.
 *
 *   lookup          the fault
 *   lookup fixed    the table's pages are interleaved over the nodes
 */
#include <numa.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKERS = 4,
    SLOTS = 16 << 20,
    LOOKUPS = 2000000,
};

static uint64_t *table;

static uint64_t hash(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15u >> 32;
}

static void *look_up(void *argument)
{
    uint64_t *key = argument;
    uint64_t found = *key;
    for (uint64_t i = 0; i < LOOKUPS; i++)
        found = table[hash(found + i) % SLOTS];
    *key = found;
    return nullptr;
}

int main(int argc, char **argv)
{
    table = aligned_alloc(4096, SLOTS * sizeof(*table));
    if (!table)
        abort();
    if (argc > 1 && !strcmp(argv[1], "fixed") && numa_available() == 0)
        numa_interleave_memory(table, SLOTS * sizeof(*table), numa_all_nodes_ptr);
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        table[slot] = hash(slot);

    pthread_t threads[WORKERS];
    uint64_t keys[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        keys[i] = i;
        if (pthread_create(&threads[i], nullptr, look_up, &keys[i]))
            abort();
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], nullptr);

    printf("last value: %llu\n", (unsigned long long)keys[0]);
    free(table);
    return 0;
}
