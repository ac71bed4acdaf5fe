#include "os/text.h"

#include <errno.h>
#include <stdckdint.h>
#include <string.h>

static void add_chars(struct mw_text *text, const char *chars, size_t count)
{
    if (count > text->room - 1 - text->length)
        count = text->room - 1 - text->length;
    memcpy(text->chars + text->length, chars, count);
    text->length += count;
    text->chars[text->length] = '\0';
}

static void add_number(struct mw_text *text, uint64_t value, unsigned base, uint64_t width)
{
    char digits[24];
    size_t count = 0;
    do {
        digits[sizeof(digits) - ++count] = "0123456789abcdef"[value % base];
        value /= base;
    } while ((value || count < width) && count < sizeof(digits));
    add_chars(text, digits + sizeof(digits) - count, count);
}

static void add_signed(struct mw_text *text, int64_t value, uint64_t width)
{
    add_chars(text, "-", value < 0);
    add_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, width);
}

void mw_text_add_list(struct mw_text *text, const char *format, va_list arguments)
{
    for (; *format; format++) {
        bool is_conversion = *format == '%';
        format += is_conversion;
        if (!is_conversion || *format == '%') {
            add_chars(text, format, 1);
            continue;
        }
        uint64_t width = 0;
        size_t limit = text->room;
        for (; *format >= '0' && *format <= '9'; format++)
            width = width * 10 + (*format - '0');
        if (*format == '.') {
            limit = (size_t)va_arg(arguments, int);
            format += 2;
        }
        bool wide = *format == 'l' || *format == 'z';
        format += wide;
        if (*format == 's') {
            const char *chars = va_arg(arguments, const char *);
            add_chars(text, chars, strnlen(chars, limit));
        } else if (*format == 'd') {
            add_signed(text, wide ? va_arg(arguments, long) : (long)va_arg(arguments, int), width);
        } else {
            uint64_t value = wide ? va_arg(arguments, uint64_t) : (uint64_t)va_arg(arguments, unsigned);
            add_number(text, value, *format == 'x' ? 16 : 10, width);
        }
    }
}

void mw_text_add(struct mw_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mw_text_add_list(text, format, arguments);
    va_end(arguments);
}

static unsigned digit_value(char digit)
{
    char lower = (char)(digit | 0x20);
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : 16;
}

bool mw_text_number(const char **text, uint64_t *value)
{
    bool hex = (*text)[0] == '0' && ((*text)[1] | 0x20) == 'x';
    const char *first = *text + (hex ? 2 : 0), *at = first;
    uint64_t base = hex ? 16 : 10, sum = 0;
    for (; digit_value(*at) < base; at++)
        if (ckd_mul(&sum, sum, base) || ckd_add(&sum, sum, digit_value(*at)))
            return false;
    if (at == first)
        return false;
    *text = at;
    *value = sum;
    return true;
}

/* strerror translates, and so may allocate and lock. */
const char *mw_text_error(int error)
{
    static const char *const words[] = {
        [EPERM] = "operation not permitted",
        [ENOENT] = "no such file or folder",
        [EIO] = "input/output error",
        [ENXIO] = "no such device or address",
        [E2BIG] = "too new for this kernel",
        [EAGAIN] = "resource limit reached",
        [ENOMEM] = "out of memory",
        [EACCES] = "permission denied",
        [EBUSY] = "busy",
        [EEXIST] = "file exists",
        [ENODEV] = "no such device",
        [ENOTDIR] = "not a folder",
        [EISDIR] = "is a folder",
        [EINVAL] = "invalid argument",
        [EMFILE] = "too many open files",
        [EFBIG] = "file size limit reached",
        [ENOSPC] = "no space left",
        [EROFS] = "read-only file system",
        [ENAMETOOLONG] = "name too long",
        [ENOSYS] = "not in this kernel",
        [ENODATA] = "no data available",
        [EOPNOTSUPP] = "not supported",
        [EDQUOT] = "disk quota exceeded",
    };
    size_t number = error < 0 ? -error : error;
    return number < sizeof(words) / sizeof(words[0]) && words[number] ? words[number] : "system error";
}
