/* MEMWATCH_EVENT: a list of events in perf's spelling, such as "cpu/event=0xd3,umask=0x02/pp,r01d3:pp". */
#ifndef MW_SOURCE_EVENT_STRING_H
#define MW_SOURCE_EVENT_STRING_H

#include "os/text.h"
#include "source/pmu.h"

#include <string.h>

#define MW_MAX_VENDOR_EVENTS 4
#define MW_EVENT_NAME_BYTES 96

struct mw_vendor_event {
    struct mw_pmu_event code;
    char name[MW_EVENT_NAME_BYTES]; /* as typed, or its name= term */
    uint64_t period;                /* 0: not given */
    unsigned precise;               /* how many p modifiers; 0: the best that works */
};

/* Returns how many events there are, or -EINVAL with cause and remedy in `why`. */
int mw_event_string_parse(const char *text, struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS],
                          struct mw_text *why);

static inline bool mw_event_is_ibs(const struct mw_vendor_event *event)
{
    return !strcmp(event->code.pmu, "ibs_op");
}

#endif
