#include "advice/contention.h"

/* Fewer samples at an address cannot show that it has one user. */
#define LEAST_FIELD_POINTS 3
/* Fewer cannot show when it is in use. */
#define SPAN_POINTS 8
#define SOLE_USER_SHARE 0.9
/* Padding does not help a line on which this share of the samples is of bytes that are really shared. */
#define TRULY_SHARED_SHARE 0.25
#define COMPARED_POINTS 24
#define WIDTH_MASK 7

struct line {
    struct mw_field fields[MW_LINE_BYTES];
    struct mw_contention *found[MW_LINE_BYTES];
    unsigned count;
};

static int by_place_and_worker(const void *a, const void *b)
{
    const struct mw_point *x = a, *y = b;
    if (x->place != y->place)
        return x->place < y->place ? -1 : 1;
    return (x->worker > y->worker) - (x->worker < y->worker);
}

/*
 * Whether the threads that were alive together show that only one of them at a time uses both fields. With
 * very few samples, it takes two that met to show otherwise.
 */
static bool are_handed_over(const struct mw_field *a, const struct mw_field *b)
{
    unsigned pairs = 0;
    for (unsigned i = 0; i < a->count; i += a->count / COMPARED_POINTS + 1) {
        for (unsigned j = 0; j < b->count; j += b->count / COMPARED_POINTS + 1) {
            if (&a->points[i] == &b->points[j] || !mw_points_coexist(&a->points[i], &b->points[j]))
                continue;
            if (a->points[i].thread != b->points[j].thread)
                return false;
            pairs++;
        }
    }
    return pairs > 1 || (a != b && a->count + b->count < 2 * LEAST_FIELD_POINTS);
}

/* Here a point's key is the index of its contender. */
static struct mw_field field_of(const struct mw_point *points, unsigned count,
                                const struct mw_contender *contender)
{
    struct mw_field field = { .object = contender->object,
                              .first_ns = UINT64_MAX,
                              .points = points,
                              .count = count,
                              .bytes = 1,
                              .samples = count * contender->usage->weight };
    unsigned most = 0;
    for (unsigned i = 0, run = 0; i < count; i++) {
        const struct mw_access *access = points[i].access;
        unsigned width = access->flags >> MW_SAMPLE_WIDTH_SHIFT & WIDTH_MASK;
        run = i && points[i].worker == points[i - 1].worker ? run + 1 : 1;
        field.user = run > most ? points[i].worker : field.user;
        most = MAX(most, run);
        field.bytes = MAX(field.bytes, width ? 1u << (width - 1) : 1);
        field.first_ns = MIN(field.first_ns, access->time_ns);
        field.last_ns = MAX(field.last_ns, access->time_ns);
        field.is_written |= mw_access_writes(access);
    }
    for (unsigned i = 0; i < count; i++)
        if (points[i].worker == field.user && (!field.example || mw_access_writes(points[i].access)))
            field.example = points[i].access;
    if (contender->has_owned_bytes && count < SPAN_POINTS) {
        field.first_ns = 0;
        field.last_ns = UINT64_MAX;
    }
    field.has_one_user = most >= SOLE_USER_SHARE * count || are_handed_over(&field, &field);
    return field;
}

/* Whether one thread writes `writer`, while others use `victim` at the same time. */
static bool disturbs(const struct mw_field *writer, const struct mw_field *victim)
{
    uint64_t at = writer->example->address % MW_LINE_BYTES, other = victim->example->address % MW_LINE_BYTES;
    return writer->is_written && writer->has_one_user &&
           (!victim->has_one_user || victim->user != writer->user) &&
           (at + writer->bytes <= other || other + victim->bytes <= at) &&
           writer->first_ns < victim->last_ns && victim->first_ns < writer->last_ns &&
           !are_handed_over(writer, victim);
}

static bool is_falsely_shared(const struct line *line, const struct mw_field *field)
{
    for (unsigned i = 0; i < line->count; i++)
        if (disturbs(field, &line->fields[i]) || disturbs(&line->fields[i], field))
            return true;
    return false;
}

static void blame(const struct line *line)
{
    g_autoptr(GArray) parties = g_array_new(FALSE, FALSE, sizeof(struct mw_field));
    struct mw_contention *found[MW_LINE_BYTES];
    double samples = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < line->count; i++) {
        if (!is_falsely_shared(line, &line->fields[i]))
            continue;
        found[count++] = line->found[i];
        g_array_append_val(parties, line->fields[i]);
        line->found[i]->false_samples += line->fields[i].samples;
        samples += line->fields[i].samples;
    }
    for (unsigned i = 0; i < count; i++) {
        found[i]->false_lines += !i || found[i] != found[i - 1];
        if (samples <= found[i]->worst_samples)
            continue;
        g_clear_pointer(&found[i]->worst_line, g_array_unref);
        found[i]->worst_line = g_array_ref(parties);
        found[i]->worst_samples = samples;
    }
}

static void judge_line(const struct line *line)
{
    double samples = 0, shared = 0;
    for (const struct mw_field *field = line->fields; field < line->fields + line->count; field++) {
        samples += field->samples;
        shared += field->is_written && !field->has_one_user ? field->samples : 0;
    }
    if (shared < TRULY_SHARED_SHARE * samples) {
        blame(line);
        return;
    }
    for (unsigned i = 0; i < line->count; i++)
        line->found[i]->true_samples += line->fields[i].samples;
}

void mw_contention_find(const struct mw_contender *contenders, size_t count)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct mw_point));
    for (size_t i = 0; i < count; i++) {
        const GArray *own = contenders[i].usage->concurrent;
        g_array_append_vals(points, own->data, own->len);
        for (guint j = points->len - own->len; j < points->len; j++)
            mw_point_at(points, j)->key = i;
    }
    g_array_sort(points, by_place_and_worker);
    struct line line = { .count = 0 };
    for (guint first = 0, end = 0; first < points->len; first = end) {
        const struct mw_point *point = mw_point_at(points, first);
        while (end < points->len && mw_point_at(points, end)->place == point->place)
            end++;
        if (end - first >= LEAST_FIELD_POINTS || contenders[point->key].has_owned_bytes) {
            line.fields[line.count] = field_of(point, end - first, &contenders[point->key]);
            line.found[line.count++] = contenders[point->key].found;
        }
        if (end == points->len ||
            mw_point_at(points, end)->place / MW_LINE_BYTES != point->place / MW_LINE_BYTES) {
            judge_line(&line);
            line.count = 0;
        }
    }
}
