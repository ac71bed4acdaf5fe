/* All workers update one account under its lock. */
#include "crew.h"

static struct {
    pthread_mutex_t lock;
    uint64_t balance, transfers;
} account = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void transfer(int worker)
{
    FOR_CREW_MS (400)
        for (int i = 0; i < 10000; i++) {
            pthread_mutex_lock(&account.lock);
            account.balance += worker;
            account.transfers++;
            pthread_mutex_unlock(&account.lock);
        }
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    run_crew(transfer);
    return 0;
}
