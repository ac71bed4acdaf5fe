/* A column scan, bound by memory bandwidth. The table dominates the run. */
#include "workload.h"

#define TABLE_ROWS SCALED(32 << 20)
#define PART_ROWS SCALED(2 << 20)
#define QUERIES 64

static uint32_t *table;
static double *field;

static void make_table(void)
{
    table = malloc(TABLE_ROWS * sizeof(*table));
    for (size_t row = 0; row < TABLE_ROWS; row++)
        table[row] = row * 2654435761u;
}

static void make_field(void)
{
    field = malloc(WORKERS * PART_ROWS * sizeof(*field));
}

static void fill(int worker)
{
    for (size_t row = 0; row < PART_ROWS; row++)
        field[worker * PART_ROWS + row] = (double)row;
}

static void count_matches(uint32_t limit)
{
    uint64_t matches = 0;
    for (size_t row = 0; row < TABLE_ROWS; row += 4)
        matches += table[row] < limit;
    sink = matches;
}

static void update(double *part)
{
    for (size_t row = 0; row < PART_ROWS; row++)
        part[row] = part[row] * 0.5 + 1;
}

static void work(int worker)
{
    for (int query = 0; query < QUERIES; query++) {
        for (int pass = 0; pass < TABLE_PASSES; pass++)
            count_matches((query + pass) << 24);
        update(field + worker * PART_ROWS);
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
