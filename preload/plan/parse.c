#include "plan/parse.h"

#include "os/sys.h"
#include "os/text.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_QUOTED 60
#define MOST_WEIGHT 1000000
#define MOST_ADDRESS ((uint64_t)1 << 47)

struct parser {
    struct mw_plan *plan;
    mw_plan_complaint *complain;
    unsigned line;
    const char *at, *line_end;
    struct mw_word word;           /* the last one read */
    struct mw_plan_object *object; /* the one being read, or nullptr */
    bool skipping;                 /* the rest of a faulty object */
};

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool mw_word_is(struct mw_word word, const char *chars, size_t length)
{
    for (size_t i = 0; i < length && (size_t)word.length == length; i++)
        if (lower(word.chars[i]) != lower(chars[i]))
            return false;
    return (size_t)word.length == length;
}

static bool word_is(const struct parser *parser, const char *keyword)
{
    return mw_word_is(parser->word, keyword, strlen(keyword));
}

static bool is_separator(char c)
{
    return c == ' ' || c == '\t' || c == ',';
}

/* False at the end of the line, or at a comment. */
static bool next_word(struct parser *parser)
{
    while (parser->at < parser->line_end && is_separator(*parser->at))
        parser->at++;
    const char *start = parser->at;
    while (parser->at < parser->line_end && !is_separator(*parser->at) && *parser->at != '#')
        parser->at++;
    parser->word = (struct mw_word){ start, (int)(parser->at - start) };
    return parser->word.length;
}

/* Complains that the last word is not what was `wanted`. Returns false. */
static bool reject(struct parser *parser, const char *wanted)
{
    MW_TEXT(problem, 320);
    int quoted = parser->word.length < MOST_QUOTED ? parser->word.length : MOST_QUOTED;
    if (quoted)
        mw_text_add(&problem, "found '%.*s'", quoted, parser->word.chars);
    else
        mw_text_add(&problem, "something is missing");
    mw_text_add(&problem, "; skipping this %s. Expected %s.", parser->object ? "object" : "line", wanted);
    parser->complain(parser->line, problem.chars);
    return false;
}

static bool ends(struct parser *parser)
{
    return !next_word(parser) || reject(parser, "the end of the line");
}

static bool to_number(struct mw_word word, uint64_t least, uint64_t most, uint64_t *value)
{
    char digits[24] = "";
    if (word.length >= (int)sizeof(digits))
        return false;
    for (int i = 0; i < word.length; i++)
        digits[i] = lower(word.chars[i]);
    const char *end = digits;
    return mw_text_number(&end, value) && end == digits + word.length && *value >= least && *value <= most;
}

/* Cuts `word` at its last `mark` and returns what followed, which has no chars if there is no mark. */
static struct mw_word cut_at(struct mw_word *word, char mark)
{
    const char *found = memrchr(word->chars, mark, word->length), *end = word->chars + word->length;
    if (!found)
        return (struct mw_word){ nullptr, 0 };
    word->length = (int)(found - word->chars);
    return (struct mw_word){ found + 1, (int)(end - found - 1) };
}

static bool find_module(const struct mw_plan *plan, struct mw_word name, unsigned *index)
{
    for (*index = 0; *index < plan->module_count; ++*index)
        if (mw_word_is(plan->modules[*index].name, name.chars, name.length))
            return true;
    return false;
}

static bool read_module(struct parser *parser, int is_program)
{
    struct mw_plan *plan = parser->plan;
    struct mw_plan_module module = { .line = parser->line };
    unsigned known;
    if (is_program != !plan->module_count || plan->module_count == MW_PLAN_MODULES)
        return reject(parser, "one 'program' line, and then at most 63 'library' lines");
    if (!next_word(parser) || find_module(plan, parser->word, &known))
        return reject(parser, "a name that no other module has");
    module.name = parser->word;
    if (!next_word(parser))
        return reject(parser, "a build id");
    module.build_id = parser->word;
    if (!ends(parser))
        return false;
    plan->modules[plan->module_count++] = module;
    return true;
}

static bool to_node(struct parser *parser, struct mw_word word, uint32_t *node)
{
    uint64_t value;
    if (!to_number(word, 0, MW_PLAN_NODE_IDS - 1, &value))
        return reject(parser, "a node's number");
    *node = value;
    return true;
}

/* The first pass only checks, so that a faulty line pins nothing. */
static bool read_pin(struct parser *parser, int)
{
    const char *first_slot = parser->at;
    uint64_t slot;
    uint32_t node = 0;
    unsigned count = 0;
    for (; next_word(parser) && !word_is(parser, "node"); count++)
        if (!to_number(parser->word, 0, MW_PLAN_SLOTS - 1, &slot) || parser->plan->pins[slot].line)
            return reject(parser, "a thread's slot, below 4096 and not pinned already");
    if (!count || !next_word(parser))
        return reject(parser, "'pin SLOT... node NODE'");
    if (!to_node(parser, parser->word, &node) || !ends(parser))
        return false;
    for (parser->at = first_slot; next_word(parser) && to_number(parser->word, 0, MW_PLAN_SLOTS - 1, &slot);)
        parser->plan->pins[slot] = (struct mw_plan_pin){ node, parser->line };
    return true;
}

static bool read_object(struct parser *parser, int)
{
    struct mw_plan *plan = parser->plan;
    if (plan->object_count == MW_PLAN_OBJECTS) {
        parser->skipping = true;
        return reject(parser, "at most 255 objects");
    }
    parser->object = &plan->objects[plan->object_count++];
    parser->object->line = parser->line;
    next_word(parser);
    struct mw_word name = parser->word;
    while (next_word(parser))
        name.length = (int)(parser->at - name.chars);
    parser->object->name = name;
    return true;
}

static bool to_frame(struct parser *parser, struct mw_plan_frame *frame)
{
    struct mw_word name = parser->word, offset = cut_at(&name, '+');
    if (!to_number(offset, 0, MOST_ADDRESS, &frame->offset) ||
        !find_module(parser->plan, name, &frame->module))
        return reject(parser, "MODULE+OFFSET, with a module from a 'program' or 'library' line above");
    return true;
}

static bool read_path(struct parser *parser, int kind)
{
    struct mw_plan *plan = parser->plan;
    if (plan->path_count == MW_PLAN_PATHS)
        return reject(parser, "at most 1024 paths in a plan");
    struct mw_plan_path *path = &plan->paths[plan->path_count];
    *path = (struct mw_plan_path){ .kind = kind, .object = plan->object_count - 1, .line = parser->line };
    next_word(parser);
    do {
        if (path->depth == MW_MAX_DEPTH)
            return reject(parser, "at most 48 frames");
        if (!to_frame(parser, &path->frames[path->depth++]))
            return false;
    } while (next_word(parser) && kind != MW_PLAN_GLOBAL);
    if (kind == MW_PLAN_GLOBAL && !to_number(parser->word, 1, MOST_ADDRESS, &path->bytes))
        return reject(parser, "the variable's size in bytes");
    if (!ends(parser))
        return false;
    plan->path_count++;
    return true;
}

static bool read_part(struct parser *parser, enum mw_plan_policy policy)
{
    struct mw_plan_object *object = parser->object;
    struct mw_word node = parser->word, weight = { nullptr, 0 };
    uint64_t value = 1;
    if (policy == MW_PLACE_BLOCKS)
        weight = cut_at(&node, ':');
    if (object->part_count == MW_PLAN_OBJECT_PARTS)
        return reject(parser, "at most 256 nodes on a line");
    if (weight.chars && !to_number(weight, 1, MOST_WEIGHT, &value))
        return reject(parser, "NODE:WEIGHT, with a weight from 1 to 1000000");
    object->parts[object->part_count].weight = value;
    return to_node(parser, node, &object->parts[object->part_count++].node);
}

static bool read_policy(struct parser *parser, int policy)
{
    struct mw_plan_object *object = parser->object;
    if (object->policy)
        return reject(parser, "only one policy for an object");
    object->policy = policy;
    if (policy == MW_PLACE_LOCAL)
        return ends(parser);
    if (policy == MW_PLACE_CYCLIC &&
        !(next_word(parser) && to_number(parser->word, MW_PAGE_BYTES, MOST_ADDRESS, &object->turn_bytes)))
        return reject(parser, "the bytes in one turn, at least 4096");
    bool has_word = next_word(parser);
    if (policy == MW_PLACE_INTERLEAVE && (!has_word || word_is(parser, "all")))
        return ends(parser);
    do {
        if (!read_part(parser, policy))
            return false;
    } while (next_word(parser));
    return true;
}

static const struct statement {
    const char *keyword;
    bool (*read)(struct parser *parser, int variant);
    int variant;
    bool in_object;
} statements[] = {
    { "program", read_module, true, false },
    { "library", read_module, false, false },
    { "pin", read_pin, 0, false },
    { "object", read_object, 0, false },
    { "heap", read_path, MW_PLAN_HEAP, true },
    { "mmap", read_path, MW_PLAN_MMAP, true },
    { "global", read_path, MW_PLAN_GLOBAL, true },
    { "interleave", read_policy, MW_PLACE_INTERLEAVE, true },
    { "bind", read_policy, MW_PLACE_BIND, true },
    { "local", read_policy, MW_PLACE_LOCAL, true },
    { "blocks", read_policy, MW_PLACE_BLOCKS, true },
    { "cyclic", read_policy, MW_PLACE_CYCLIC, true },
    { "each", read_policy, MW_PLACE_EACH, true },
};

static void close_object(struct parser *parser)
{
    const struct mw_plan *plan = parser->plan;
    struct mw_plan_object *object = parser->object;
    bool has_path = plan->path_count && plan->paths[plan->path_count - 1].object == plan->object_count - 1;
    if (object && (!object->policy || !has_path)) {
        parser->complain(object->line,
                         has_path ? "this object has no policy; skipping it. Add one, such as 'interleave'."
                                  : "this object has no 'heap', 'mmap' or 'global' line; skipping it.");
        object->policy = MW_PLACE_NOTHING;
    }
    parser->object = nullptr;
    parser->skipping = false;
}

static bool read_statement(struct parser *parser)
{
    const struct statement *statement = statements;
    while (statement < statements + MW_COUNT(statements) && !word_is(parser, statement->keyword))
        statement++;
    if (statement == statements + MW_COUNT(statements))
        return reject(parser,
                      "program, library, pin, object, heap, mmap, global, interleave, bind, local, blocks, "
                      "cyclic or each");
    if (!statement->in_object)
        close_object(parser);
    else if (!parser->object)
        return parser->skipping || reject(parser, "an 'object' line first");
    return statement->read(parser, statement->variant);
}

static bool read_header(struct parser *parser)
{
    uint64_t version;
    if (!word_is(parser, MW_PLAN_MAGIC))
        parser->complain(parser->line,
                         "not a plan; ignoring it. It must start with '" MW_PLAN_MAGIC " 1', in UTF-8.");
    else if (!next_word(parser) || !to_number(parser->word, 1, MW_PLAN_VERSION, &version) ||
             next_word(parser))
        parser->complain(parser->line,
                         "only version 1 of plans is known; ignoring this one. Run 'memwatch plan' again.");
    else
        return true;
    return false;
}

static const char *begin_line(struct parser *parser, const char *start, const char *end)
{
    parser->line++;
    parser->at = parser->line_end = start;
    while (parser->line_end < end && *parser->line_end != '\n' && *parser->line_end != '\r')
        parser->line_end++;
    const char *next = parser->line_end;
    next += next < end && *next == '\r';
    return next + (next < end && *next == '\n');
}

bool mw_plan_parse(const char *text, size_t bytes, struct mw_plan *plan, mw_plan_complaint *complain)
{
    struct parser parser = { .plan = plan, .complain = complain };
    const char *end = text + bytes;
    bool has_header = false;
    if (bytes > MW_PLAN_FILE_BYTES) {
        complain(1, "the file is over 1 MiB; ignoring it. Keep only the objects that matter.");
        return false;
    }
    if (bytes >= strlen(BYTE_ORDER_MARK) && !memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        text += strlen(BYTE_ORDER_MARK);
    while (text < end) {
        text = begin_line(&parser, text, end);
        if (!next_word(&parser))
            continue;
        if (!has_header && !read_header(&parser))
            return false;
        if (has_header && !read_statement(&parser) && parser.object) {
            parser.object->policy = MW_PLACE_NOTHING;
            parser.object = nullptr;
            parser.skipping = true;
        }
        has_header = true;
    }
    close_object(&parser);
    if (!plan->module_count)
        complain(1, "the plan names no program; ignoring it. Run 'memwatch plan' again.");
    return plan->module_count;
}
