/* For suggesting what a mistyped command or variable was meant to be. Uses no heap. */
#ifndef MW_SPELLING_H
#define MW_SPELLING_H

#include <stddef.h>
#include <string.h>

#define MW_SPELLING_LETTERS 63

/* How many letters must be added, dropped or changed, whatever their case. Looks at the first 63. */
static inline size_t mw_spelling_distance(const char *typed, const char *word)
{
    size_t letters = strnlen(word, MW_SPELLING_LETTERS), row[MW_SPELLING_LETTERS + 1];
    for (size_t j = 0; j <= letters; j++)
        row[j] = j;
    for (size_t i = 0; i < MW_SPELLING_LETTERS && typed[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= letters; j++) {
            size_t changed = diagonal + ((typed[i] | 0x20) != (word[j - 1] | 0x20));
            size_t added = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = changed < added ? changed : added;
        }
    }
    return row[letters];
}

#endif
