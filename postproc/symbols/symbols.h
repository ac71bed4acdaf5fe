/* Gives names to the addresses of a trace. Everything returned lives until mw_symbols_free. */
#ifndef MW_SYMBOLS_H
#define MW_SYMBOLS_H

#include "symbols/debuginfo.h"

/* Texts are printable UTF-8, and equal texts are one pointer. */
struct mw_frame {
    const char *function;    /* "module+0x1f0" where there is no name; in a runtime, just the module */
    const char *plain;       /* the name without scope or template arguments; nullptr where there is none */
    const char *path, *file; /* the source file and its last part; nullptr without debug information */
    const char *variable;    /* declared on this line, or nullptr */
    const char *compiler;    /* nullptr without debug information */
    unsigned line, column;
    struct mw_binary *binary; /* nullptr outside any module */
    uint64_t address;         /* in the binary; for a call, its return address - 1 */
    enum mw_origin origin;
    enum mw_returns returns;
    bool outlined;      /* the body of an OpenMP region */
    uint32_t index;     /* for mw_symbols_frame */
    uint32_t same_line; /* the index that all frames of this function, file and line share */
};

/* Whether two frames are one place in the source, however often the compiler copied it. */
static inline bool mw_frame_same_call(const struct mw_frame *a, const struct mw_frame *b)
{
    return a->line ? a->same_line == b->same_line && a->column == b->column : a == b;
}

/* A variable, or a stretch of a module that has no symbols. */
struct mw_global {
    const char *name;
    struct mw_binary *binary;
    uint64_t address, bytes; /* in the binary */
    unsigned namesakes;
};

struct mw_symbols;

/* Adds notes to the trace about binaries that are missing or have changed. `root` may be nullptr. */
struct mw_symbols *mw_symbols_new(struct mw_trace *trace, const char *root);
void mw_symbols_free(struct mw_symbols *symbols);

/* Appends the frames of a site's call path, innermost first, with inlined and tail-called functions. */
void mw_symbols_path(struct mw_symbols *symbols, const struct mw_site *site, GPtrArray *frames);

/*
 * The index of the frame to blame for an instruction: the innermost one outside the runtime, which for memset
 * and its kin is that of `caller` (the word on top of the stack, or 0).
 */
uint32_t mw_symbols_line(struct mw_symbols *symbols, const struct mw_image *image, uint64_t time_ns,
                         uint64_t ip, uint64_t caller);

/* nullptr outside any module. *offset is how far into it the address lies. */
const struct mw_global *mw_symbols_global(struct mw_symbols *symbols, const struct mw_image *image,
                                          uint64_t time_ns, uint64_t address, uint64_t *offset);

/* Where a global is declared, with its name as the function; nullptr if that is not known. */
const struct mw_frame *mw_symbols_declaration(struct mw_symbols *symbols, const struct mw_global *global);

const struct mw_frame *mw_symbols_frame(const struct mw_symbols *symbols, uint32_t index);
uint32_t mw_symbols_frame_count(const struct mw_symbols *symbols);

/* A printable copy of the text. Equal texts give one pointer. */
const char *mw_symbols_text(struct mw_symbols *symbols, const char *text);

/* "function (file:line)", as a new string. */
char *mw_frame_label(const struct mw_frame *frame);

#endif
