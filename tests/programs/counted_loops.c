/* Loops of several shapes, with their arrays. Prints each array's name and true count of
 * accesses. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS ((size_t)4 << 20)
#define LINE_WORDS 8
#define SWEEPS 96
#define LOOKUPS (4 * WORDS)

static volatile uint64_t sink;

static uint64_t scramble(uint64_t number)
{
    return (number * 0x9e3779b97f4a7c15u >> 30) % WORDS;
}

__attribute__((noinline)) static void walk(uint64_t *words)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] += i;
}

__attribute__((noinline)) static void walk_back(uint64_t *words)
{
    for (size_t i = WORDS; i > 0; i -= 2 * LINE_WORDS)
        words[i - 1]++;
}

__attribute__((noinline)) static void gather(const uint64_t *words)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LOOKUPS; i++) {
#ifdef PREFETCH
        __builtin_prefetch(&words[scramble(i + 16)]);
#endif
        sum += words[scramble(i)];
    }
    sink = sum;
}

/* Ends on what it reads, and so has no counter. */
__attribute__((noinline)) static void chase(uint64_t *words)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = (i * 4097 + 12345) % WORDS;
    for (uint64_t at = words[0]; at;)
        sink = at = words[at];
}

int main(void)
{
    uint64_t *walked = malloc(WORDS * sizeof(*walked));
    uint64_t *seldom = malloc(WORDS * sizeof(*seldom));
    uint64_t *reversed = malloc(WORDS * sizeof(*reversed));
    uint64_t *gathered = malloc(WORDS * sizeof(*gathered));
    uint64_t *chased = malloc(WORDS * sizeof(*chased));
    memset(walked, 1, WORDS * sizeof(*walked));
    memset(seldom, 1, WORDS * sizeof(*seldom));
    memset(reversed, 1, WORDS * sizeof(*reversed));
    memset(gathered, 1, WORDS * sizeof(*gathered));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        walk(walked);
        if (sweep % 2)
            walk(seldom);
        walk_back(reversed);
    }
    gather(gathered);
    chase(chased);
    size_t lines = SWEEPS * WORDS / LINE_WORDS;
    printf("walked %zu\nseldom %zu\nreversed %zu\ngathered %zu\n", lines, lines / 2, lines / 2, LOOKUPS);
    free(walked);
    free(seldom);
    free(reversed);
    free(gathered);
    free(chased);
    return 0;
}
