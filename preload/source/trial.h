/* A virtual PMU can accept memory events and then deliver no addresses, or nothing. A short trial tells. */
#ifndef MW_SOURCE_TRIAL_H
#define MW_SOURCE_TRIAL_H

#include "source/hardware.h"

enum mw_trial {
    MW_TRIAL_PASSED, /* or could not be run */
    MW_TRIAL_NO_ADDRESSES,
    MW_TRIAL_SILENT,
};

/* Samples a few loads and stores on the calling thread. Not reentrant. */
enum mw_trial mw_trial_run(const struct mw_hardware_list *list);

#endif
