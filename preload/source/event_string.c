#include "source/event_string.h"

#include "os/sys.h"

#include <string.h>

#define SPACES " \t\r\n"
#define EXAMPLE "cpu/event=0xd3,umask=0x02/pp"

struct parser {
    const char *text, *at;
    struct mw_vendor_event *event;
    struct mw_text *why;
};

__attribute__((format(printf, 2, 3))) static bool fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    mw_text_add(parser->why, "MEMWATCH_EVENT: ");
    mw_text_add_list(parser->why, format, arguments);
    va_end(arguments);
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    return fail(parser, "expected %s at character %zu; write events like " EXAMPLE, what,
                (size_t)(parser->at - parser->text) + 1);
}

static void skip_spaces(struct parser *parser)
{
    parser->at += strspn(parser->at, SPACES);
}

static bool take(struct parser *parser, char mark)
{
    skip_spaces(parser);
    if (*parser->at != mark)
        return false;
    parser->at++;
    skip_spaces(parser);
    return true;
}

static void set_name(struct mw_vendor_event *event, const char *start, const char *end)
{
    while (end > start && strchr(SPACES, end[-1]))
        end--;
    mw_text_add(&(struct mw_text){ event->name, sizeof(event->name), 0 }, "%.*s", (int)(end - start), start);
}

static bool starts_with(const char *word, const char *start)
{
    return !strncmp(word, start, strlen(start));
}

static bool begin_event(struct parser *parser, const char *pmu)
{
    struct mw_pmu_event *code = &parser->event->code;
    bool present = !mw_pmu_begin(code, pmu);
    bool samples = !strcmp(pmu, "ibs_op") || !strcmp(pmu, "cpu") || starts_with(pmu, "cpu_");
    if (!samples && (starts_with(pmu, "uncore") || starts_with(pmu, "amd_") || mw_pmu_has(code, "cpumask")))
        return fail(parser,
                    "%s is an uncore PMU, which sees a whole socket and cannot name a thread or an "
                    "instruction; count it with 'perf stat -a', or give a core event such as " EXAMPLE,
                    pmu);
    if (!present)
        return fail(parser, "this machine has no PMU named %s; see " MW_PMU_FOLDER ", or unset the variable",
                    pmu);
    return samples ||
           fail(parser, "%s samples no memory accesses; use cpu, cpu_core, cpu_atom or ibs_op", pmu);
}

/* perf's short form, such as r02d3. */
static bool set_raw(struct mw_pmu_event *code, const char *word)
{
    if (word[0] != 'r')
        return false;
    MW_TEXT(hex, MW_PMU_WORD_BYTES + 2);
    mw_text_add(&hex, "0x%s", word + (starts_with(word, "r0x") ? 3 : 1));
    const char *at = hex.chars;
    uint64_t value;
    return mw_text_number(&at, &value) && !*at && !mw_pmu_set(code, "config", value);
}

static bool set_field(struct parser *parser, const char *field, uint64_t value)
{
    struct mw_pmu_event *code = &parser->event->code;
    int err = mw_pmu_set(code, field, value);
    if (err == -ERANGE)
        return fail(parser, "%s=0x%lx is too large; see its bits in " MW_PMU_FOLDER "/%s/format/%s", field,
                    value, code->pmu, field);
    return !err || fail(parser,
                        "%s has no event or term '%s'; use those in " MW_PMU_FOLDER "/%s/{events,format}, or "
                        "the numbers that 'perf list --details' shows",
                        code->pmu, field, code->pmu);
}

static bool set_word(struct parser *parser, const char *word)
{
    struct mw_pmu_event *code = &parser->event->code;
    return !mw_pmu_set_listed(code, word) || set_raw(code, word) || set_field(parser, word, 1);
}

static bool parse_term(struct parser *parser)
{
    char word[MW_PMU_WORD_BYTES];
    uint64_t value;
    if (!mw_pmu_word(&parser->at, word))
        return expected(parser, "a term");
    if (!take(parser, '='))
        return set_word(parser, word);
    if (!strcmp(word, "name")) {
        const char *start = parser->at;
        parser->at += strcspn(start, ",/");
        set_name(parser->event, start, parser->at);
        return true;
    }
    if (!mw_text_number(&parser->at, &value))
        return expected(parser, "a decimal or 0x number of at most 64 bits");
    if (!strcmp(word, "freq"))
        return fail(parser, "counts need a fixed period; give period=N in place of freq");
    if (strcmp(word, "period") != 0)
        return set_field(parser, word, value);
    parser->event->period = value;
    return (value && value <= INT32_MAX) || fail(parser, "give a period from 1 to %d", INT32_MAX);
}

static bool parse_terms(struct parser *parser)
{
    if (take(parser, '/'))
        return true;
    do {
        if (!parse_term(parser))
            return false;
    } while (take(parser, ','));
    return take(parser, '/') || expected(parser, "',' or '/'");
}

static bool parse_modifiers(struct parser *parser)
{
    for (; *parser->at && !strchr(SPACES ",", *parser->at); parser->at++) {
        if (!strchr("pPu", *parser->at))
            return expected(parser, "',' or a modifier (p, pp, ppp, P or u: only user code is sampled)");
        parser->event->precise += *parser->at == 'p';
    }
    return parser->event->precise <= 3 || fail(parser, "an event has more than three p modifiers; use pp");
}

static bool parse_event(struct parser *parser)
{
    char word[MW_PMU_WORD_BYTES];
    const char *start = parser->at;
    if (*start == '{')
        return fail(parser, "groups are not read; list the events without braces and without mem-loads-aux, "
                            "which is added where it is needed");
    if (!mw_pmu_word(&parser->at, word))
        return expected(parser, "a PMU or event name");
    bool parsed = take(parser, '/') ? begin_event(parser, word) && parse_terms(parser)
                                    : begin_event(parser, "cpu") && set_word(parser, word);
    take(parser, ':');
    if (!parsed || !parse_modifiers(parser))
        return false;
    if (!parser->event->name[0])
        set_name(parser->event, start, parser->at);
    return true;
}

int mw_event_string_parse(const char *text, struct mw_vendor_event events[MW_MAX_VENDOR_EVENTS],
                          struct mw_text *why)
{
    struct parser parser = { text, text, nullptr, why };
    skip_spaces(&parser);
    for (int count = 0; count < MW_MAX_VENDOR_EVENTS;) {
        parser.event = memset(&events[count++], 0, sizeof(*events));
        if (!parse_event(&parser))
            return -EINVAL;
        bool more = take(&parser, ',');
        if (!*parser.at)
            return count;
        if (!more) {
            expected(&parser, "','");
            return -EINVAL;
        }
    }
    fail(&parser, "there are more than %d events; list fewer", MW_MAX_VENDOR_EVENTS);
    return -EINVAL;
}
