/* A gzipped perftools.profiles.Profile, with one sample an object. Field numbers are from profile.proto. */
#include "report/facts.h"
#include "report/format.h"

#include <string.h>
#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT = 2
};
enum {
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT = 2
};
enum {
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4
};
enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2
};

#define THE_MAPPING 1
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

static const struct value_type {
    const char *name, *unit, *key;
    bool counts_samples;
} value_types[] = {
    { "samples", "count", "samples", true },
    { "remote", "count", "remote", true },
    { "local", "count", "local", true },
    { "hardware_remote", "count", "hardware_remote", true },
    { "alloc_objects", "count", "allocations", false },
    { "alloc_space", "bytes", "bytes", false },
};

struct profile {
    GString *bytes;
    const json_t *run;
    GHashTable *strings, *functions, *locations; /* text to its number, counted from 1 */
};

static void put_varint(GString *message, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static void put_number(GString *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3 | WIRE_NUMBER);
    put_varint(message, value);
}

static void put_bytes(GString *message, unsigned field, const char *bytes, size_t count)
{
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, count);
    g_string_append_len(message, bytes, (gssize)count);
}

/* Frees `inner`. */
static void put_message(GString *message, unsigned field, GString *inner)
{
    put_bytes(message, field, inner->str, inner->len);
    g_string_free(inner, TRUE);
}

/* A new message that starts with two numbers, as most in this format do. */
static GString *new_pair(unsigned field, uint64_t value, unsigned next_field, uint64_t next_value)
{
    GString *message = g_string_new(nullptr);
    put_number(message, field, value);
    put_number(message, next_field, next_value);
    return message;
}

static uint64_t whole(double figure)
{
    return (uint64_t)CLAMP(figure, 0, 0x1p62);
}

/* Returns whether the key is new. */
static bool number_key(GHashTable *table, const char *key, uint64_t *number)
{
    if ((*number = GPOINTER_TO_SIZE(g_hash_table_lookup(table, key))))
        return false;
    *number = g_hash_table_size(table) + 1;
    return g_hash_table_insert(table, g_strdup(key), GSIZE_TO_POINTER(*number));
}

static uint64_t string_index(struct profile *profile, const char *text)
{
    uint64_t number;
    if (number_key(profile->strings, text, &number))
        put_bytes(profile->bytes, PROFILE_STRING, text, strlen(text));
    return number - 1;
}

static uint64_t function_id(struct profile *profile, const char *name, const char *file)
{
    g_autofree char *key = g_strjoin("\n", name, file, nullptr);
    uint64_t id;
    if (number_key(profile->functions, key, &id)) {
        GString *function = new_pair(FUNCTION_ID, id, FUNCTION_NAME, string_index(profile, name));
        put_number(function, FUNCTION_FILE, string_index(profile, file));
        put_message(profile->bytes, PROFILE_FUNCTION, function);
    }
    return id;
}

static uint64_t location_id(struct profile *profile, const char *name, const json_t *frame)
{
    const char *file = mw_json_text(frame, mw_json_has(frame, "path") ? "path" : "file");
    uint64_t function = function_id(profile, name, file), line = whole(mw_json_number(frame, "line")), id;
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, function, line);
    if (number_key(profile->locations, key, &id)) {
        GString *location = new_pair(LOCATION_ID, id, LOCATION_MAPPING, THE_MAPPING);
        put_message(location, LOCATION_LINE, new_pair(LINE_FUNCTION, function, LINE_NUMBER, line));
        put_message(profile->bytes, PROFILE_LOCATION, location);
    }
    return id;
}

static GString *new_text_pair(struct profile *profile, unsigned field, const char *text, unsigned next_field,
                              const char *next_text)
{
    uint64_t first = string_index(profile, text);
    return new_pair(field, first, next_field, string_index(profile, next_text));
}

static void put_label(struct profile *profile, GString *sample, const json_t *holder, const char *key)
{
    put_message(sample, SAMPLE_LABEL,
                new_text_pair(profile, LABEL_KEY, key, LABEL_TEXT, mw_json_text(holder, key)));
}

/* The format has no null, so a type that the run could not measure is left out. */
static bool is_measured(const json_t *run, const struct value_type *type)
{
    return !type->counts_samples || (mw_json_saw_accesses(run) && mw_json_has(run, type->key));
}

static void put_sample(struct profile *profile, const json_t *object)
{
    const json_t *stack = json_object_get(object, "stack");
    g_autofree char *name = mw_format_object_frame(object);
    GString *sample = g_string_new(nullptr);
    put_number(sample, SAMPLE_LOCATION, location_id(profile, name, nullptr));
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        put_number(sample, SAMPLE_LOCATION, location_id(profile, mw_json_text(frame, "function"), frame));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(value_types); i++)
        if (is_measured(profile->run, &value_types[i]))
            put_number(sample, SAMPLE_VALUE, whole(mw_json_number(object, value_types[i].key)));
    put_label(profile, sample, object, "id");
    put_label(profile, sample, object, "kind");
    put_label(profile, sample, json_object_get(object, "advice"), "action");
    put_message(profile->bytes, PROFILE_SAMPLE, sample);
}

static void put_header(struct profile *profile)
{
    const json_t *run = profile->run;
    string_index(profile, ""); /* the format's rule for index 0 */
    for (const struct value_type *type = value_types; type < value_types + G_N_ELEMENTS(value_types); type++)
        if (is_measured(run, type))
            put_message(profile->bytes, PROFILE_SAMPLE_TYPE,
                        new_text_pair(profile, TYPE_NAME, type->name, TYPE_UNIT, type->unit));
    const char *shown = mw_json_number(run, "remote") > 0 ? "remote"
                        : mw_json_saw_accesses(run)       ? "samples"
                                                          : "alloc_space";
    put_number(profile->bytes, PROFILE_DEFAULT_TYPE, string_index(profile, shown));
    put_number(profile->bytes, PROFILE_DURATION, whole(mw_json_number(run, "duration_s") * 1e9));

    GString *mapping =
        new_pair(MAPPING_ID, THE_MAPPING, MAPPING_FILE, string_index(profile, mw_json_text(run, "program")));
    put_number(mapping, MAPPING_HAS_FUNCTIONS, true);
    put_message(profile->bytes, PROFILE_MAPPING, mapping);

    json_auto_t *facts = mw_facts_of_run(run);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        g_autofree char *comment =
            g_strjoin(": ", mw_json_text(fact, "label"), mw_json_text(fact, "text"), nullptr);
        put_number(profile->bytes, PROFILE_COMMENT, string_index(profile, comment));
    }
}

static void write_gzipped(const GString *bytes, FILE *out)
{
    unsigned char buffer[BUFSIZ];
    z_stream stream = { .next_in = (unsigned char *)bytes->str, .avail_in = bytes->len };
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                              Z_DEFAULT_STRATEGY);
    if (status != Z_OK)
        g_error("out of memory");
    while (status == Z_OK) {
        stream.next_out = buffer;
        stream.avail_out = sizeof(buffer);
        status = deflate(&stream, Z_FINISH);
        fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

static GHashTable *new_numbering(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

void mw_pprof_write(const json_t *document, const struct mw_format_options *options, FILE *out)
{
    g_autoptr(GString) bytes = g_string_new(nullptr);
    g_autoptr(GHashTable) strings = new_numbering(), functions = new_numbering(), locations = new_numbering();
    struct profile profile = { bytes, json_object_get(document, "run"), strings, functions, locations };
    const json_t *objects = json_object_get(document, "objects");
    put_header(&profile);
    for (size_t i = 0; i < mw_format_listed(objects, options, SIZE_MAX); i++)
        put_sample(&profile, json_array_get(objects, i));
    write_gzipped(bytes, out);
}
