/* Spends about equal time on a global, a file-static array, a function's static array and a heap block. */
#include "team.h"

#include <string.h>

#define BYTES ((size_t)8 << 20)

char global_table[BYTES];
static char file_table[BYTES];

__attribute__((noinline)) static void fill_block(char *block)
{
    memset(block, 1, BYTES);
    __asm__ volatile("" : : "r"(block) : "memory");
}

int main(void)
{
    static char local_table[BYTES];
    char *block = malloc(BYTES);
    fill_block(block);
    char *all[] = { global_table, file_table, local_table, block };
    for (int i = 0; i < 4; i++)
        use(all[i], BYTES);
    free(block);
    return 0;
}
