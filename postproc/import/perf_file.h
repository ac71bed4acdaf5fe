/* A perf.data file: its events, its records and its optional sections. Nothing in it is trusted. */
#ifndef MW_PERF_FILE_H
#define MW_PERF_FILE_H

#include "import/cursor.h"
#include "mw_perf_record.h"

#define MW_PERF_RECORD_COMMAND "perf mem record --phys-data --sample-cpu -- PROGRAM"

enum mw_perf_feature {
    MW_FEATURE_BUILD_IDS = 2,
    MW_FEATURE_HOSTNAME = 3,
    MW_FEATURE_CPU_ID = 9,
    MW_FEATURE_EVENT_NAMES = 12,
    MW_FEATURE_NUMA_TOPOLOGY = 14,
    MW_FEATURE_AUX_TRACE = 18,
    MW_FEATURE_MEMORY_TOPOLOGY = 22,
    MW_FEATURE_FOLDER = 24,
    MW_FEATURE_COMPRESSED = 27,
    MW_FEATURES
};

struct mw_perf_event {
    struct perf_event_attr attr;
    unsigned index;
    char *name;
};

struct mw_perf_file {
    GPtrArray *events; /* of struct mw_perf_event; at least one */
    GHashTable *events_by_id;
    struct mw_cursor data;
    struct mw_cursor features[MW_FEATURES]; /* empty where absent */
    bool cut;                               /* perf was killed, or the file lost its end */
};

struct mw_perf_entry {
    struct perf_event_header header;
    struct mw_cursor body;
    const struct mw_perf_event *event;
    struct mw_perf_sample sample; /* only the time, for a record that is no sample */
};

/* `contents` must outlive the result. */
struct mw_perf_file *mw_perf_file_open(const char *contents, size_t bytes, GError **error);
void mw_perf_file_close(struct mw_perf_file *file);

/* Reads the record at an offset into the data. False if none can be read there. */
bool mw_perf_file_read(const struct mw_perf_file *file, uint64_t offset, struct mw_perf_entry *out);

/* A new copy of a string in one of the optional sections. */
char *mw_perf_file_string(struct mw_cursor *section);

#endif
