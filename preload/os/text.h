/* Formatting without stdio, whose locks and locale a wrapper or the drain thread cannot rely on. */
#ifndef MW_OS_TEXT_H
#define MW_OS_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Always terminated; what does not fit is dropped. */
struct mw_text {
    char *chars;
    size_t room, length;
};

#define MW_TEXT(name, room)                                                                                  \
    char name##_chars[room];                                                                                 \
    name##_chars[0] = '\0';                                                                                  \
    struct mw_text name = { name##_chars, room, 0 }

/* Knows %s, %.*s, %d, %u, %x, their l and z forms, a zero-padded width, and %%. */
__attribute__((format(printf, 2, 3))) void mw_text_add(struct mw_text *text, const char *format, ...);
void mw_text_add_list(struct mw_text *text, const char *format, va_list arguments);

/* Reads decimal digits, or hex ones after 0x, and moves *text past them. False if none, or on overflow. */
bool mw_text_number(const char **text, uint64_t *value);

/* Words for a positive or negative errno. */
const char *mw_text_error(int error);

#endif
