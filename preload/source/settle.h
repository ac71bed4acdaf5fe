/* Settling: raw samples leave the ring, get an owner and a node, and go to the thread's file. */
#ifndef MW_SOURCE_SETTLE_H
#define MW_SOURCE_SETTLE_H

#include "runtime/thread.h"

/* All under the thread's lock. Returns how full its fullest ring was, in 256ths. */
unsigned mw_settle(struct mw_thread *thread);
/* The same for a thread or image that is ending. */
void mw_settle_last(struct mw_thread *thread);

void mw_record_loss(struct mw_stream *stream, enum mw_loss_kind kind, uint64_t count);
/* Returns the stack's top word if it may be a return address into another module, else 0: it may be data. */
uint64_t mw_caller_of(uint64_t ip, uint64_t stack_top);

/* Whether this host has several nodes and will say which one holds a page. */
bool mw_page_nodes_probe(struct mw_text *why);

#endif
