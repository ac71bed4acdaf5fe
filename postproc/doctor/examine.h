/* Learns what a source gives by recording the workload with it, just as a user would. */
#ifndef MW_EXAMINE_H
#define MW_EXAMINE_H

#include "analysis/profile.h"
#include "doctor/workload.h"

struct mw_examination {
    struct mw_profile *profile; /* its samples are in memory; the recording is gone */
    enum mw_source_id source;   /* that ran; MW_SOURCE_NONE if the one asked for could not */
    struct mw_workload workload;
    bool apart; /* the workload's threads were on different nodes */
};

/* `source` is a value of MEMWATCH_SOURCE. The caller closes the profile. */
bool mw_examine(const char *source, bool thorough, struct mw_examination *out, GError **error);

const char *mw_source_name(enum mw_source_id source);

#endif
