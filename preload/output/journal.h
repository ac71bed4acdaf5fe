/* The process file, and what memwatch says on stderr. Any thread may call these, with signals blocked. */
#ifndef MW_OUTPUT_JOURNAL_H
#define MW_OUTPUT_JOURNAL_H

#include "output/stream.h"

void mw_journal_add(enum mw_record_kind kind, const void *record, size_t fields, const char *text);
#define MW_JOURNAL_ADD(kind, record, text) mw_journal_add(kind, &(record), MW_FIELDS(record), text)

/* A message for the report. */
__attribute__((format(printf, 2, 3))) void mw_note(enum mw_note_level level, const char *format, ...);
/* A line on stderr, from the first process of a run only. For start-up, when stderr is still the user's. */
__attribute__((format(printf, 1, 2))) void mw_say(const char *format, ...);
/* Both: a mistake of the user's. */
__attribute__((format(printf, 1, 2))) void mw_complain(const char *format, ...);
void mw_journal_keep_quiet(void);

/* Starts the file. Notes made before this follow the process record. */
void mw_journal_begin(const struct mw_process_record *process, const char *executable);
/* Copies the files that describe the host into it. */
void mw_journal_add_facts(void);
bool mw_journal_has_file(void);
void mw_journal_flush(void);
void mw_journal_share(void);
/* Drops what a forked child inherited. */
void mw_journal_reset(void);

#endif
