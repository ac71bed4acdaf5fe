/* The MEMWATCH_* variables. The preload parses them from this table, and `record` makes its flags from it. */
#ifndef MW_SETTINGS_H
#define MW_SETTINGS_H

#include "mw_format.h"

enum mw_setting_id {
    MW_SET_OUT,
    MW_SET_SOURCE,
    MW_SET_QUIET,
    MW_SET_EVENT,
    MW_SET_PLAN,
    MW_SET_RATE,
    MW_SET_PERIOD,
    MW_SET_LATENCY,
    MW_SET_BATCH,
    MW_SET_DEPTH,
    MW_SET_MAX_MB,
    MW_SET_RUN,
    MW_SETTINGS
};

enum mw_setting_type {
    MW_TYPE_TEXT,
    MW_TYPE_SWITCH,
    MW_TYPE_NUMBER,
};

struct mw_setting {
    const char *env, *flag, *argument, *help;
    enum mw_setting_type type;
    uint64_t min, max, fallback;
};

static const struct mw_setting mw_settings[MW_SETTINGS] = {
    [MW_SET_OUT] = { "MEMWATCH_OUT", "output", "DIR", "recording folder (default ./memwatch-PROGRAM-PID)",
                     MW_TYPE_TEXT, 0, 0, 0 },
    [MW_SET_SOURCE] = { "MEMWATCH_SOURCE", "source", "NAME",
                        "auto (default), pebs, ibs, timer, signal or none", MW_TYPE_TEXT, 0, 0, 0 },
    [MW_SET_QUIET] = { "MEMWATCH_QUIET", "quiet", 0, "drop the start-up line", MW_TYPE_SWITCH, 0, 1, 0 },
    [MW_SET_EVENT] = { "MEMWATCH_EVENT", "event", "EVENTS", "vendor events in perf's spelling", MW_TYPE_TEXT,
                       0, 0, 0 },
    [MW_SET_PLAN] = { "MEMWATCH_PLAN", "plan", "FILE", "placement plan to apply", MW_TYPE_TEXT, 0, 0, 0 },
    [MW_SET_RATE] = { "MEMWATCH_RATE", "rate", "HZ",
                      "timer and signal samples per second of a thread's CPU time", MW_TYPE_NUMBER, 10, 50000,
                      1000 },
    [MW_SET_PERIOD] = { "MEMWATCH_PERIOD", "period", "N", "hardware events per sample (0: the source's own)",
                        MW_TYPE_NUMBER, 0, 100000000, 0 },
    [MW_SET_LATENCY] = { "MEMWATCH_LATENCY", "latency", "CYCLES", "PEBS samples only loads slower than this",
                         MW_TYPE_NUMBER, 3, 65535, 30 },
    [MW_SET_BATCH] = { "MEMWATCH_BATCH", "batch", 0, "let PEBS deliver samples in batches, for high rates",
                       MW_TYPE_SWITCH, 0, 1, 0 },
    [MW_SET_DEPTH] = { "MEMWATCH_DEPTH", "depth", "FRAMES", "frames kept per allocation", MW_TYPE_NUMBER, 1,
                       MW_MAX_DEPTH, 20 },
    [MW_SET_MAX_MB] = { "MEMWATCH_MAX_MB", "max-mb", "MB", "stop a process's recording at this size",
                        MW_TYPE_NUMBER, 1, 1 << 20, 4096 },
    [MW_SET_RUN] = { "MEMWATCH_RUN", "run", "ID", "name of the run; processes that share it are one run",
                     MW_TYPE_TEXT, 0, 0, 0 },
};

#endif
