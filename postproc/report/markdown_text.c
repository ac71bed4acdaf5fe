#include "report/markdown_text.h"

#include <glib.h>
#include <string.h>

/* Forges find mentions, references and links after unescaping, so only an invisible character stops them. */
#define WORD_JOINER "&#8288;"

void mw_markdown_put(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool inside_word = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|~&$#!", *at) || (*at == '_' && !inside_word))
            fputc('\\', out);
        fputc(*at, out);
        if (*at == '@' || *at == '#' || g_str_has_prefix(at, "://") || g_str_has_prefix(at, "ww."))
            fputs(WORD_JOINER, out);
    }
}

void mw_markdown_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    mw_markdown_put(out, text);
    fputs(after, out);
}
