/* GKeyFile is given one line at a time, since it reports no line numbers and merges repeated keys silently.
 */
#include "gate/budget.h"

#include "cli/message.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define MAX_BYTES (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SECTIONS "[run], [object PATTERN] or [other objects]"

const struct mw_limit_kind mw_limit_kinds[MW_LIMITS] = {
    [MW_LIMIT_REMOTE_SHARE] = { "max-remote-share", "remote-share", "its remote share", true },
    [MW_LIMIT_REMOTE_OF_RUN] = { "max-remote-of-run", "remote-of-run", "its remote samples' part of the run",
                                 true },
    [MW_LIMIT_REMOTE_SAMPLES] = { "max-remote-samples", "remote-count", "its count of remote samples",
                                  false },
    [MW_LIMIT_BUSIEST_NODE] = { "max-busiest-node", "busiest-node",
                                "the busiest node's share of its accesses", true },
    [MW_LIMIT_LATENCY] = { "max-latency", "latency", "its mean latency in cycles", false },
    [MW_LIMIT_FALSE_SHARING] = { "max-false-sharing", "false-sharing",
                                 "its falsely shared samples' part of the run", true },
};

/* Patterns and names are compared without regard to letter case or spaces. */
static char *fold(const char *text)
{
    char *folded = g_utf8_casefold(text, -1), *to = folded;
    for (const char *from = folded; *from; from++)
        if (!g_ascii_isspace(*from))
            *to++ = *from;
    *to = '\0';
    return folded;
}

static void free_rule(void *data)
{
    struct mw_rule *rule = data;
    g_free(rule->title);
    g_clear_pointer(&rule->pattern, g_pattern_spec_free);
    g_free(rule);
}

static bool add_rule(struct mw_budget *budget, const char *title, unsigned line, GError **error)
{
    struct mw_rule *rule = g_new(struct mw_rule, 1);
    *rule = (struct mw_rule){ .title = g_strstrip(mw_printable(title, -1)), .line = line };
    for (int id = 0; id < MW_LIMITS; id++)
        rule->limits[id] = NAN;
    g_ptr_array_add(budget->rules, rule);
    g_autofree char *folded = fold(title);
    if (g_str_equal(folded, "run")) {
        rule->scope = MW_RULE_RUN;
    } else if (g_str_equal(folded, "otherobjects")) {
        rule->scope = MW_RULE_OTHERS;
    } else if (g_regex_match_simple("^\\s*object\\s+\\S", title, G_REGEX_CASELESS, 0)) {
        rule->scope = MW_RULE_PATTERN;
        rule->pattern = g_pattern_spec_new(folded + strlen("object"));
    } else {
        return mw_fail(error, "[%s] is not a section; write " SECTIONS, rule->title);
    }
    return true;
}

static bool parse_limit(const struct mw_limit_kind *kind, const char *text, double *limit, GError **error)
{
    if (!isnan(*limit))
        return mw_fail(error, "%s is set twice in one section; keep one", kind->key);
    *limit = g_ascii_strtod(text, nullptr) / (kind->is_share ? 100 : 1);
    /* A bare 0.5 could be a half, or half a percent; 1.500 could be a thousand and a half. */
    if (kind->is_share)
        return (g_regex_match_simple("^(\\d*\\.?\\d+\\s*%|0)$", text, 0, 0) && *limit <= 1) ||
               mw_fail(error, "%s is '%s'; give 0%% to 100%% with the percent sign, such as 12.5%%",
                       kind->key, text);
    return g_regex_match_simple("^\\d{1,15}$", text, 0, 0) ||
           mw_fail(error, "%s is '%s'; give a whole number in plain digits", kind->key, text);
}

static bool parse_nodes(struct mw_budget *budget, const char *text, GError **error)
{
    guint64 nodes;
    if (budget->nodes)
        return mw_fail(error, "nodes is set twice; keep one");
    if (!g_ascii_string_to_unsigned(text, 10, 1, MW_MAX_VIRTUAL_NODES, &nodes, nullptr))
        return mw_fail(error, "nodes is '%s'; give a number from 1 to %d", text, MW_MAX_VIRTUAL_NODES);
    budget->nodes = nodes;
    return true;
}

static bool add_setting(struct mw_budget *budget, char *key, char *value, GError **error)
{
    if (!budget->rules->len)
        return mw_fail(error, "%s is outside any section; put " SECTIONS " above it", key);
    struct mw_rule *rule = budget->rules->pdata[budget->rules->len - 1];
    g_strdelimit(key, "_ ", '-');
    g_strstrip(value);
    if (!g_ascii_strcasecmp(key, "nodes") && rule->scope == MW_RULE_RUN)
        return parse_nodes(budget, value, error);
    g_autoptr(GString) keys = g_string_new(nullptr);
    for (int id = 0; id < MW_LIMITS; id++) {
        if (!g_ascii_strcasecmp(key, mw_limit_kinds[id].key))
            return parse_limit(&mw_limit_kinds[id], value, &rule->limits[id], error);
        g_string_append_printf(keys, "%s, ", mw_limit_kinds[id].key);
    }
    return mw_fail(error, "%s is not a key here; the keys are %sand in [run] nodes", key, keys->str);
}

static bool parse_line(struct mw_budget *budget, const char *line, unsigned number, GError **error)
{
    if (!g_utf8_validate(line, -1, nullptr))
        return mw_fail(error, "this is not UTF-8; save the file as UTF-8");
    g_autoptr(GRegex) comment = g_regex_new("(^|\\s)[#;].*|\\s+$", 0, 0, nullptr);
    g_autofree char *bare = g_regex_replace_literal(comment, line, -1, 0, "", 0, nullptr);
    bool is_title = *g_strstrip(bare) == '[';
    g_autofree char *text = g_strconcat(is_title ? "" : "[line]\n", bare, nullptr);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, (gsize)-1, G_KEY_FILE_KEEP_TRANSLATIONS, nullptr))
        return mw_fail(error, "'%.80s' is not %s", bare,
                       is_title ? "a section's title; write " SECTIONS ", with ? for a bracket in a pattern"
                                : "a setting; write KEY = VALUE");
    g_autofree char *group = g_key_file_get_start_group(file);
    if (is_title)
        return add_rule(budget, group, number, error);
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, nullptr, nullptr);
    g_autofree char *value = keys[0] ? g_key_file_get_value(file, group, keys[0], nullptr) : nullptr;
    return !value || add_setting(budget, keys[0], value, error);
}

static bool read_text(const char *path, GString *text, GError **error)
{
    g_string_set_size(text, MAX_BYTES + 1);
    FILE *file = fopen(path, "re");
    size_t bytes = file ? fread(text->str, 1, text->len, file) : 0;
    g_string_truncate(text, bytes);
    if (!file || ferror(file))
        mw_fail(error, "cannot read %s: %s; 'memwatch budget' writes a first budget", path,
                g_strerror(errno));
    else if (bytes > MAX_BYTES)
        mw_fail(error,
                "%s is over 1 MiB, too large for a budget; give a file like the one 'memwatch budget' writes",
                path);
    else if (strlen(text->str) != bytes)
        mw_fail(error, "%s, line 1: this is UTF-16 or not text; save the budget as UTF-8", path);
    if (file)
        fclose(file);
    return !*error;
}

static bool has_limits(const struct mw_budget *budget)
{
    for (guint i = 0; i < budget->rules->len; i++)
        for (int id = 0; id < MW_LIMITS; id++)
            if (!isnan(((const struct mw_rule *)budget->rules->pdata[i])->limits[id]))
                return true;
    return false;
}

static bool parse(struct mw_budget *budget, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    if (!read_text(path, text, error))
        return false;
    const char *start =
        text->str + (g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", start, G_REGEX_RAW, 0);
    for (unsigned i = 0; lines[i]; i++) {
        if (!parse_line(budget, lines[i], i + 1, error)) {
            g_prefix_error(error, "%s, line %u: ", path, i + 1);
            return false;
        }
    }
    return has_limits(budget) ||
           mw_fail(error, "%s sets no limit; 'memwatch budget' writes a first budget", path);
}

struct mw_budget *mw_budget_load(const char *path, GError **error)
{
    struct mw_budget *budget = g_new0(struct mw_budget, 1);
    budget->rules = g_ptr_array_new_with_free_func(free_rule);
    if (parse(budget, path, error))
        return budget;
    mw_budget_free(budget);
    return nullptr;
}

void mw_budget_free(struct mw_budget *budget)
{
    g_ptr_array_unref(budget->rules);
    g_free(budget);
}

bool mw_rule_matches(const struct mw_rule *rule, const struct mw_usage *object)
{
    const json_t *site = mw_usage_site(object);
    const char *names[] = { object->id, object->name, mw_json_text(site, "function"),
                            mw_json_text(site, "file"), mw_json_text(object->json, "variable") };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *folded = fold(names[i]);
        if (*folded && g_pattern_spec_match_string(rule->pattern, folded))
            return true;
    }
    return false;
}
