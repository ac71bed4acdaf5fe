/* PageRank over a graph whose vertices differ in degree, then a histogram that branches on its data. */
#include "workload.h"

#define VERTICES SCALED(12 << 20)
#define PART_VERTICES SCALED(96 << 10)
#define MOST_EDGES 24
#define PART_CELLS SCALED(2 << 20)
#define ROUNDS 72

static float *table;
static uint32_t *field, *edges[WORKERS], *offsets[WORKERS];

static void make_table(void)
{
    table = malloc(VERTICES * sizeof(*table));
    for (size_t vertex = 0; vertex < VERTICES; vertex++)
        table[vertex] = 1;
}

static void make_field(void)
{
    field = malloc(WORKERS * PART_CELLS * sizeof(*field));
}

static void fill(int worker)
{
    for (size_t cell = 0; cell < PART_CELLS; cell++)
        field[worker * PART_CELLS + cell] = cell * 2654435761u;
}

static void connect_vertices(int worker)
{
    uint64_t state = worker;
    uint32_t *edge = edges[worker] = malloc(PART_VERTICES * MOST_EDGES * sizeof(*edge));
    offsets[worker] = calloc(PART_VERTICES + 1, sizeof(**offsets));
    for (size_t vertex = 0; vertex < PART_VERTICES; vertex++) {
        for (uint64_t degree = next_random(&state) % MOST_EDGES; degree > 0; degree--)
            *edge++ = next_random(&state) % VERTICES;
        offsets[worker][vertex + 1] = edge - edges[worker];
    }
}

static void pull_ranks(const uint32_t *offset, const uint32_t *edge, float damping)
{
    float highest = 0;
    for (size_t vertex = 0; vertex < PART_VERTICES; vertex++) {
        float rank = 0;
        for (uint32_t i = offset[vertex]; i < offset[vertex + 1]; i++)
            rank += table[edge[i]];
        if (rank * damping > highest)
            highest = rank * damping;
    }
    sink = (uint64_t)highest;
}

static void relabel(uint32_t *cells)
{
    for (int pass = 0; pass < 3; pass++)
        for (size_t cell = 0; cell < PART_CELLS; cell += 2)
            if (cells[cell] % 64)
                cells[cell] += 64;
}

static void work(int worker)
{
    connect_vertices(worker);
    for (int round = 0; round < ROUNDS; round++) {
        for (int pass = 0; pass < TABLE_PASSES; pass++)
            pull_ranks(offsets[worker], edges[worker], (float)(round + pass));
        relabel(field + worker * PART_CELLS);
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
