/* What a perf.data file says of the machine that made it. */
#ifndef MW_MACHINE_H
#define MW_MACHINE_H

#include "import/perf_file.h"

struct mw_machine {
    char *hostname; /* fit to name a folder */
    bool amd;
    GPtrArray *facts;      /* the texts of FACT records */
    GHashTable *build_ids; /* path -> hex */
    unsigned nodes;
    uint64_t block_bytes;
    GArray *node_blocks; /* which blocks of physical memory each node has */
};

struct mw_machine *mw_machine_read(const struct mw_perf_file *file);
void mw_machine_free(struct mw_machine *machine);

/* 0 unless exactly one node holds that physical address. */
uint64_t mw_machine_node_plus_1(const struct mw_machine *machine, uint64_t physical_address);

/* A new string. */
char *mw_build_id_hex(const void *id, size_t bytes);

#endif
