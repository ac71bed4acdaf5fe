/* Loads one process image into a trace. Private to trace/. */
#ifndef MW_IMAGE_H
#define MW_IMAGE_H

#include "trace/folder.h"
#include "trace/reader.h"
#include "trace/trace.h"

/*
 * Adds the image to its host, unless even its first record is unreadable. Returns the worst that it met,
 * and that file's path in *culprit.
 */
enum mw_read_result mw_image_load(struct mw_trace *trace, struct mw_host *host,
                                  const struct mw_image_files *files, const char **culprit);
void mw_image_free(void *image);
void mw_thread_free(void *thread);

/* Follows the THREAD and AFFINITY records of a thread file. The seat's thread is nullptr before the first. */
void mw_seat_follow(struct mw_seat *seat, const struct mw_image *image, const struct mw_decoded *record);

#endif
