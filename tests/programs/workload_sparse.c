/*
 * A sparse matrix times a shared vector, with new threads for each product. Several objects are used in one
 * loop, and all come from one allocation wrapper.
 */
#include "workload.h"

#define PART_ROWS SCALED(128 << 10)
#define ROW_ENTRIES 8
#define PART_ENTRIES (PART_ROWS * ROW_ENTRIES)
#define COLUMNS SCALED(8 << 20)
#define PRODUCTS 72

static double *table, *field, *results;
static uint32_t *columns;

static void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

static void make_table(void)
{
    table = xmalloc(COLUMNS * sizeof(*table));
    for (size_t column = 0; column < COLUMNS; column++)
        table[column] = (double)column;
}

static void make_field(void)
{
    field = xmalloc(WORKERS * PART_ENTRIES * sizeof(*field));
    columns = xmalloc(WORKERS * PART_ENTRIES * sizeof(*columns));
    results = xmalloc(WORKERS * PART_ROWS * sizeof(*results));
}

static void fill(int worker)
{
    uint64_t state = worker;
    for (size_t entry = worker * PART_ENTRIES; entry < (worker + 1) * PART_ENTRIES; entry++) {
        field[entry] = 1;
        columns[entry] = next_random(&state) % COLUMNS;
    }
}

static void multiply(int worker)
{
    for (size_t row = worker * PART_ROWS; row < (worker + 1) * PART_ROWS; row++) {
        double sum = 0;
        for (size_t entry = row * ROW_ENTRIES; entry < (row + 1) * ROW_ENTRIES; entry++)
            sum += field[entry] * table[columns[entry]];
        results[row] = sum;
    }
}

static void rescale(double *entries)
{
    for (int pass = 0; pass < 3; pass++)
        for (size_t entry = 0; entry < PART_ENTRIES; entry++)
            entries[entry] = entries[entry] * 0.5 + 1;
}

static void work(int worker)
{
    for (int pass = 0; pass < TABLE_PASSES; pass++)
        multiply(worker);
    rescale(field + worker * PART_ENTRIES);
    use_scratch(worker);
    use_extra();
}

int main(void)
{
    prepare(make_table, make_field, fill);
    for (int product = 0; product < PRODUCTS; product++)
        run_team(work);
    return 0;
}
