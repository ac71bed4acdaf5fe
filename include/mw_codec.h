/*
 * How the records of mw_format.h become bytes. Uses no heap, so the preload can call it anywhere.
 *
 *   file   = mw_file_header, chunk...
 *   chunk  = mw_chunk_header, record...
 *   record = kind byte, mask, one difference for each changed field, [text length, text]
 *
 * Numbers are LEB128. Bit 0 of the mask announces a text, and bit i + 1 says that field i differs from
 * the previous record of its kind in the chunk (zero at first). Differences are zigzag-coded. A chunk
 * therefore stands alone, and a reader can step over kinds and fields that it does not know.
 */
#ifndef MW_CODEC_H
#define MW_CODEC_H

#include "mw_format.h"

#include <stddef.h>
#include <string.h>

#define MW_CODEC_KINDS 32
#define MW_CODEC_FIELDS 63
#define MW_MAX_TEXT_BYTES 8192
#define MW_MAX_CHUNK_BYTES (1u << 20)
#define MW_FIELDS(record) (sizeof(record) / sizeof(uint64_t))
/* The most that a record can take. */
#define MW_RECORD_ROOM(fields, text_bytes) (16 + 10 * (fields) + (text_bytes))

struct mw_file_header {
    char magic[8];
    uint32_t version, reserved;
};

struct mw_chunk_header {
    uint32_t bytes, checksum; /* of the records that follow */
};

static_assert(sizeof(struct mw_file_header) == 16, "on-disk layout changed");
static_assert(sizeof(struct mw_chunk_header) == 8, "on-disk layout changed");
static_assert(MW_RECORD_KINDS <= MW_CODEC_KINDS, "too many kinds");
static_assert(MW_FIELDS(struct mw_site_record) <= MW_CODEC_FIELDS, "too many fields");

/* Set `seen` to 0 at the start of each chunk. */
struct mw_codec {
    uint32_t seen;
    uint64_t previous[MW_CODEC_KINDS][MW_CODEC_FIELDS];
};

/* Valid until the next record is decoded. The text has no terminator and may hold any bytes. */
struct mw_decoded {
    unsigned kind;
    const void *fields; /* the struct that goes with the kind */
    const char *text;
    size_t text_bytes;
};

static inline uint32_t mw_checksum(const uint8_t *data, size_t bytes)
{
    uint64_t sum = bytes + 1;
    for (size_t at = 0; at < bytes; at += 8) {
        uint64_t word = 0;
        if (bytes - at >= 8)
            memcpy(&word, data + at, 8);
        else
            memcpy(&word, data + at, bytes - at);
        sum = (sum ^ word) * 0x9e3779b97f4a7c15u;
        sum ^= sum >> 32;
    }
    return (uint32_t)sum;
}

static inline uint8_t *mw_put_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline bool mw_get_number(const uint8_t **in, const uint8_t *end, uint64_t *value)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && *in < end; shift += 7) {
        uint8_t byte = *(*in)++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return false;
}

/* Makes differences small numbers, whatever their sign. */
static inline uint64_t mw_zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t mw_unzigzag(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

static inline uint64_t *mw_codec_previous(struct mw_codec *codec, unsigned kind)
{
    if (!(codec->seen >> kind & 1))
        memset(codec->previous[kind], 0, sizeof(codec->previous[kind]));
    codec->seen |= 1u << kind;
    return codec->previous[kind];
}

/* `out` needs MW_RECORD_ROOM bytes. Returns the end of what was written. */
static inline uint8_t *mw_encode(struct mw_codec *codec, uint8_t *out, unsigned kind, const void *record,
                                 size_t field_count, const char *text, size_t text_bytes)
{
    const uint64_t *fields = record;
    uint64_t *previous = mw_codec_previous(codec, kind);
    uint64_t changed = 0;
    for (size_t i = 0; i < field_count; i++)
        changed |= (uint64_t)(fields[i] != previous[i]) << i;
    *out++ = (uint8_t)kind;
    out = mw_put_number(out, changed << 1 | (text_bytes != 0));
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctzll(changed);
        out = mw_put_number(out, mw_zigzag(fields[i] - previous[i]));
        previous[i] = fields[i];
    }
    if (!text_bytes)
        return out;
    out = mw_put_number(out, text_bytes);
    memcpy(out, text, text_bytes);
    return out + text_bytes;
}

/* Reads one record at *in, which must be below `end`. False if it is malformed. */
static inline bool mw_decode(struct mw_codec *codec, const uint8_t **in, const uint8_t *end,
                             struct mw_decoded *out)
{
    uint64_t mask, number = 0;
    unsigned kind = *(*in)++;
    if (kind >= MW_CODEC_KINDS || !mw_get_number(in, end, &mask))
        return false;
    uint64_t *fields = mw_codec_previous(codec, kind);
    for (uint64_t changed = mask >> 1; changed; changed &= changed - 1) {
        if (!mw_get_number(in, end, &number))
            return false;
        fields[__builtin_ctzll(changed)] += mw_unzigzag(number);
    }
    number = 0;
    if ((mask & 1) && (!mw_get_number(in, end, &number) || number > (uint64_t)(end - *in)))
        return false;
    *out = (struct mw_decoded){ kind, fields, (const char *)*in, number };
    *in += number;
    return true;
}

#endif
