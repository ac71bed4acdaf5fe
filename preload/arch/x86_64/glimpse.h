/* The host's data, read safely while one sample is settled. Neighbouring words come from the same moment. */
#ifndef MW_ARCH_GLIMPSE_H
#define MW_ARCH_GLIMPSE_H

#include "os/sys.h"

#include <string.h>

#define MW_GLIMPSE_PIECES 8
#define MW_GLIMPSE_PIECE_BYTES 256

/* Ready when `count` is zero. */
struct mw_glimpse {
    unsigned count;
    struct mw_piece {
        uintptr_t start;
        uint8_t bytes[MW_GLIMPSE_PIECE_BYTES];
    } pieces[MW_GLIMPSE_PIECES];
};

static inline bool mw_glimpse_read(struct mw_glimpse *glimpse, void *out, uintptr_t address, size_t bytes)
{
    uintptr_t offset = address % MW_GLIMPSE_PIECE_BYTES;
    struct mw_piece *piece = glimpse->pieces, *end = piece + glimpse->count;
    while (piece < end && piece->start != address - offset)
        piece++;
    if (offset + bytes > MW_GLIMPSE_PIECE_BYTES || piece == glimpse->pieces + MW_GLIMPSE_PIECES)
        return mw_sys_peek(out, address, bytes) == bytes;
    if (piece == end) {
        piece->start = address - offset;
        if (mw_sys_peek(piece->bytes, piece->start, sizeof(piece->bytes)) != sizeof(piece->bytes))
            return false;
        glimpse->count++;
    }
    memcpy(out, piece->bytes + offset, bytes);
    return true;
}

#endif
