/* Parses the input as a plan. What is kept must be safe to apply, and a refusal must come with its reason. */
#include "plan/parse.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

static unsigned complaints;

static void complain(unsigned line, const char *problem)
{
    assert(line && *problem);
    complaints++;
}

static void check_object(const struct mw_plan_object *object)
{
    bool needs_nodes = object->policy != MW_PLACE_INTERLEAVE && object->policy != MW_PLACE_LOCAL;
    assert(object->part_count <= MW_PLAN_OBJECT_PARTS && (object->part_count || !needs_nodes));
    assert(object->policy != MW_PLACE_CYCLIC || object->turn_bytes);
    for (unsigned i = 0; i < object->part_count; i++)
        assert(object->parts[i].node < MW_PLAN_NODE_IDS && object->parts[i].weight);
}

static void check_path(const struct mw_plan *plan, const struct mw_plan_path *path)
{
    assert(path->object < plan->object_count && path->depth >= 1 && path->depth <= MW_MAX_DEPTH);
    for (unsigned i = 0; i < path->depth; i++)
        assert(path->frames[i].module < plan->module_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mw_plan plan;
    memset(&plan, 0, sizeof(plan));
    complaints = 0;
    if (!mw_plan_parse((const char *)data, size, &plan, complain)) {
        assert(complaints);
        return 0;
    }
    for (unsigned i = 0; i < plan.path_count; i++)
        check_path(&plan, &plan.paths[i]);
    for (unsigned i = 0; i < plan.object_count; i++) {
        assert(plan.objects[i].policy || complaints);
        if (plan.objects[i].policy)
            check_object(&plan.objects[i]);
    }
    return 0;
}
