/* The first thread deals out small nodes to the workers' lists, one each in turn. */
#include "crew.h"

#define NODES 600000

static struct node {
    struct node *next;
    uint64_t visits, payload[9];
} *heads[MOST_WORKERS];

static void push(int worker)
{
    struct node *node = malloc(sizeof(*node));
    *node = (struct node){ .next = heads[worker] };
    heads[worker] = node;
}

static void walk(int worker)
{
    for (int i = 0; fixed && i < NODES / workers; i++)
        push(worker);
    FOR_CREW_MS (400)
        for (struct node *node = heads[worker]; node; node = node->next)
            node->visits++;
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    for (int i = 0; !fixed && i < NODES; i++)
        push(i % workers);
    run_crew(walk);
    return 0;
}
