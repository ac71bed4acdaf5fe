/* From sampled registers to the address of the access that the thread was waiting for. */
#ifndef MW_ARCH_ADDRESS_H
#define MW_ARCH_ADDRESS_H

#include "loop.h"
#include "os/text.h"

/* One for each thread; ready when zero, but for `thread_pointer`. */
struct mw_decoder {
    uintptr_t thread_pointer;
    uint64_t draws;
    bool unevenly_sampled; /* so the turns between samples would mislead */
    struct mw_loops loops;
    struct mw_code code;
    struct mw_glimpse memory;
};

/* Always 0. Says in `why` if this build cannot decode. */
int mw_address_probe(struct mw_text *why);
/* Sets the sample's ip, address and flags if the registers determine an access, and its loop if any. */
void mw_address_find(struct mw_decoder *decoder, const uint64_t *registers, struct mw_sample_record *sample);

#endif
