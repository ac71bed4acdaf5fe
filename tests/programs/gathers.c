/* Workers gather from a table that one thread filled. $INDICES says how they make their indices. */
#include "crew.h"

#include <immintrin.h>

#define WORDS (16 << 20)
#define COLUMNS (1 << 20)
#define LANES 8
#define AVX2 __attribute__((target("avx2"), noinline))

static int *table, *columns;

/* All use all of it, but for the lowest lane, which always reads the first word. */
AVX2 static void loaded(int worker)
{
    __m256i sum = _mm256_set1_epi32(worker), mask = _mm256_set1_epi32(WORDS - 1);
    FOR_CREW_MS (500)
        for (int i = 0; i < COLUMNS; i += LANES) {
            __m256i indices = _mm256_and_si256(_mm256_loadu_si256((const void *)&columns[i]), mask);
            sum = _mm256_add_epi32(sum, _mm256_i32gather_epi32(table, indices, sizeof(*table)));
        }
    keep(_mm256_extract_epi32(sum, 0));
}

AVX2 static void step_through(const int *part, int turns)
{
    __m256i sum = _mm256_setzero_si256(), indices = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
    for (int turn = 0; turn < turns; turn++) {
        sum = _mm256_add_epi32(sum, _mm256_i32gather_epi32(part, indices, sizeof(*part)));
        indices = _mm256_add_epi32(indices, _mm256_set1_epi32(32 * LANES));
    }
    keep(_mm256_extract_epi32(sum, 0));
}

/* Each uses its own part. */
static void stepped(int worker)
{
    FOR_CREW_MS (500)
        step_through(table + WORDS / workers * worker, WORDS / workers / (32 * LANES));
}

AVX2 static void rounded(int worker)
{
    __m256i sum = _mm256_set1_epi32(worker);
    FOR_CREW_MS (500)
        for (int i = 0; i < COLUMNS; i += LANES) {
            __m256 places = _mm256_cvtepi32_ps(_mm256_loadu_si256((const void *)&columns[i]));
            __m256i indices = _mm256_cvttps_epi32(_mm256_mul_ps(places, _mm256_set1_ps(0.25f)));
            sum = _mm256_add_epi32(sum, _mm256_i32gather_epi32(table, indices, 4)); /* the lost one */
        }
    keep(_mm256_extract_epi32(sum, 0));
}

int main(int argc, char **argv)
{
    const char *how = getenv("INDICES");
    uint64_t state = 1;
    read_arguments(argc, argv);
    table = malloc(WORDS * sizeof(*table));
    fill(table, WORDS * sizeof(*table));
    columns = malloc(COLUMNS * sizeof(*columns));
    for (int i = 0; i < COLUMNS; i++)
        columns[i] = i % LANES == 0 ? 0 : (int)random_below(&state, 4 * (size_t)WORDS);
    run_crew(!how ? loaded : !strcmp(how, "stepped") ? stepped : rounded);
    return 0;
}
