/* Bounded reads from a file's bytes. Past the end everything reads as zero or empty, and `overrun` is set. */
#ifndef MW_CURSOR_H
#define MW_CURSOR_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

struct mw_cursor {
    const char *at;
    uint64_t left;
    bool overrun;
};

/* The next `bytes`, or as many as there are. */
static inline struct mw_cursor mw_cursor_take(struct mw_cursor *cursor, uint64_t bytes)
{
    struct mw_cursor part = { cursor->at, MIN(bytes, cursor->left), bytes > cursor->left };
    if (part.left)
        cursor->at += part.left;
    cursor->left -= part.left;
    cursor->overrun |= part.overrun;
    return part;
}

static inline void mw_cursor_copy(struct mw_cursor *cursor, void *out, size_t bytes)
{
    struct mw_cursor part = mw_cursor_take(cursor, bytes);
    memset(out, 0, bytes);
    if (part.left)
        memcpy(out, part.at, part.left);
}

static inline uint64_t mw_cursor_u64(struct mw_cursor *cursor)
{
    uint64_t value;
    mw_cursor_copy(cursor, &value, sizeof(value));
    return value;
}

static inline uint32_t mw_cursor_u32(struct mw_cursor *cursor)
{
    uint32_t value;
    mw_cursor_copy(cursor, &value, sizeof(value));
    return value;
}

/* A new string of what is left, up to the first NUL. */
static inline char *mw_cursor_text(struct mw_cursor cursor)
{
    return cursor.left ? g_strndup(cursor.at, strnlen(cursor.at, cursor.left)) : g_strdup("");
}

#endif
