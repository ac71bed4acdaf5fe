/* Binary searches of a shared index, whose loop has no counter, then copies within each worker's log. */
#include "workload.h"

#define KEYS SCALED(16 << 20)
#define PART_BYTES_USED SCALED(16 << 20)
#define BATCHES 50

static uint32_t *table;
static char *field;

static void make_table(void)
{
    table = malloc(KEYS * sizeof(*table));
    for (size_t key = 0; key < KEYS; key++)
        table[key] = 3 * key;
}

static void make_field(void)
{
    field = malloc(WORKERS * PART_BYTES_USED);
}

static void fill(int worker)
{
    memset(field + worker * PART_BYTES_USED, 1, PART_BYTES_USED);
}

static size_t find(uint32_t key)
{
    size_t low = 0, high = KEYS;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void compact(char *log)
{
    for (int pass = 0; pass < 6; pass++)
        memmove(log, log + 4096, PART_BYTES_USED - 4096);
}

static void work(int worker)
{
    uint64_t state = worker;
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int i = 0; i < 10000 * TABLE_PASSES; i++)
            sink = find(next_random(&state) % (3 * KEYS));
        compact(field + worker * PART_BYTES_USED);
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
