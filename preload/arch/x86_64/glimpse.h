/* The host's data, read safely while one sample is settled. Neighbouring words come from the same moment. */
#ifndef MW_ARCH_GLIMPSE_H
#define MW_ARCH_GLIMPSE_H

#include "os/sys.h"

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

/* False also for a page that is not in memory. */
bool mw_glimpse_read(struct mw_glimpse *glimpse, void *out, uintptr_t address, size_t bytes);

#endif
