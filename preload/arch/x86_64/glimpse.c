#include "glimpse.h"

#include "os/filter.h"

#include <string.h>

/* The program may never make this access. Ours would place a shared page, or wait on a userfaultfd. */
static bool is_absent(uintptr_t address)
{
    unsigned char resident = 1;
    if (!mw_filter_kills_mincore())
        mw_syscall(SYS_mincore, MW_PAGE_DOWN(address), MW_PAGE_BYTES, &resident);
    return !(resident & 1);
}

bool mw_glimpse_read(struct mw_glimpse *glimpse, void *out, uintptr_t address, size_t bytes)
{
    uintptr_t offset = address % MW_GLIMPSE_PIECE_BYTES;
    struct mw_piece *piece = glimpse->pieces, *end = piece + MW_MIN(glimpse->count, MW_GLIMPSE_PIECES);
    if (offset + bytes > MW_GLIMPSE_PIECE_BYTES) {
        size_t first = MW_GLIMPSE_PIECE_BYTES - offset;
        return mw_glimpse_read(glimpse, out, address, first) &&
               mw_glimpse_read(glimpse, (char *)out + first, address + first, bytes - first);
    }
    while (piece < end && piece->start != address - offset)
        piece++;
    if (piece == end) {
        uint8_t fresh[MW_GLIMPSE_PIECE_BYTES];
        if (is_absent(address) || mw_sys_peek(fresh, address - offset, sizeof(fresh)) != sizeof(fresh))
            return false;
        piece = &glimpse->pieces[glimpse->count++ % MW_GLIMPSE_PIECES];
        piece->start = address - offset;
        memcpy(piece->bytes, fresh, sizeof(fresh));
    }
    memcpy(out, piece->bytes + offset, bytes);
    return true;
}
