/* The loaded ELF files, learnt without the loader's lock, which a wrapper must never wait for. */
#ifndef MW_UNWIND_MODULES_H
#define MW_UNWIND_MODULES_H

#include "os/sys.h"

struct mw_module {
    uintptr_t start, end, bias;
    uintptr_t code_start, code_end;
    uintptr_t unwind_header;            /* .eh_frame_hdr, or 0 */
    uintptr_t unwind_start, unwind_end; /* the segment that holds it */
    uintptr_t dynamic;                  /* with the bias, what identifies it in the loader's list */
    uint64_t seen_ns, unloaded_ns, file_bytes, file_mtime_ns;
    const char *description; /* the text of its record */
    unsigned last_scan;
    bool written;
};

/* Takes no lock. Knows the modules of the last refresh. */
const struct mw_module *mw_module_at(uintptr_t address);
/* In order of discovery, unloaded ones too; nullptr past the last. */
const struct mw_module *mw_module_numbered(unsigned index);
/* Like mw_module_at, but looks for new modules on a miss. With signals blocked, like all below. */
const struct mw_module *mw_module_seek(uintptr_t address);
/* Cheap when nothing was loaded. */
void mw_modules_refresh(void);
/* After dlclose. Calls `unloaded` for each module that has gone. */
void mw_modules_rescan(void (*unloaded)(uintptr_t start, uintptr_t end));
/* Grows with every unloading, so that caches of code can tell they are stale. */
unsigned mw_modules_generation(void);
/* Adds those not yet written to the process file. */
void mw_modules_write(void);
void mw_modules_after_fork(void);

extern MW_HIDDEN const char __ehdr_start[], _end[];

static inline bool mw_is_own_code(uintptr_t address)
{
    return address - (uintptr_t)__ehdr_start < (uintptr_t)_end - (uintptr_t)__ehdr_start;
}

#endif
