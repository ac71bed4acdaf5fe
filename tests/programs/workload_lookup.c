/* A hash join, bound by memory latency: probes of a shared table, then updates of each worker's counters. */
#include "workload.h"

#define TABLE_SLOTS SCALED(8 << 20)
#define PART_COUNTERS SCALED(4 << 20)
#define BATCHES 44

static uint64_t *table;
static uint32_t *field;

static void make_table(void)
{
    uint64_t state = 1;
    table = malloc(TABLE_SLOTS * sizeof(*table));
    for (size_t slot = 0; slot < TABLE_SLOTS; slot++)
        table[slot] = next_random(&state);
}

static void make_field(void)
{
    field = malloc(WORKERS * PART_COUNTERS * sizeof(*field));
}

static void fill(int worker)
{
    memset(field + worker * PART_COUNTERS, 1, PART_COUNTERS * sizeof(*field));
}

static void probe(uint64_t *state)
{
    uint64_t key = 0;
    for (int i = 0; i < 40000 * TABLE_PASSES; i++)
        key = table[(key + next_random(state)) % TABLE_SLOTS];
    sink = key;
}

static void count(uint32_t *counters, uint64_t *state)
{
    for (int i = 0; i < 250000; i++)
        counters[next_random(state) % PART_COUNTERS]++;
}

static void work(int worker)
{
    uint64_t state = worker;
    for (int batch = 0; batch < BATCHES; batch++) {
        probe(&state);
        count(field + worker * PART_COUNTERS, &state);
        use_scratch(worker);
        use_extra();
    }
}

int main(void)
{
    prepare(make_table, make_field, fill);
    run_team(work);
    return 0;
}
