/*
 * Preloaded ahead of memwatch in the guest. Pins the main thread to CPU 0, and each new thread to the lowest
 * number that no unjoined thread holds, modulo the CPUs: the layout that prediction assumes.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_THREADS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t holders[MAX_THREADS];

static cpu_set_t cpu_of(int number)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(number % sysconf(_SC_NPROCESSORS_ONLN), &set);
    return set;
}

__attribute__((constructor)) static void pin_main(void)
{
    cpu_set_t set = cpu_of(0);
    if (sched_setaffinity(0, sizeof(set), &set))
        abort();
}

int pthread_create(pthread_t *thread, const pthread_attr_t *given, void *(*start)(void *), void *argument)
{
    typeof(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    pthread_attr_t plain;
    pthread_attr_init(&plain);
    pthread_attr_t *attributes = given ? (pthread_attr_t *)given : &plain;

    pthread_mutex_lock(&lock);
    int number = 1;
    while (holders[number])
        if (++number == MAX_THREADS)
            abort();
    cpu_set_t set = cpu_of(number);
    pthread_attr_setaffinity_np(attributes, sizeof(set), &set);
    int error = create(thread, attributes, start, argument);
    if (!error)
        holders[number] = *thread;
    pthread_mutex_unlock(&lock);

    pthread_attr_destroy(&plain);
    return error;
}

int pthread_join(pthread_t thread, void **result)
{
    typeof(pthread_join) *join = dlsym(RTLD_NEXT, "pthread_join");
    int error = join(thread, result);
    pthread_mutex_lock(&lock);
    for (int number = 1; number < MAX_THREADS && !error; number++)
        if (holders[number] == thread)
            holders[number] = 0;
    pthread_mutex_unlock(&lock);
    return error;
}
