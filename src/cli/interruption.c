#include "cli/interruption.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "cli/arguments.h"

enum { GRACE_NS = 500000000 };

/* A signal handler can reach nothing else. */
static atomic_bool interrupted;
static timer_t deadline;

static void give_up(int number)
{
    static const char words[] = "\nInterrupted. Finished runs are saved. Repeat the command to resume.\n";
    _exit(write(STDERR_FILENO, words, sizeof words - 1) < 0 ? EXIT_FAILED : EXIT_INTERRUPTED);
}

static void ask_to_stop(int number)
{
    if (!atomic_exchange(&interrupted, true))
        timer_settime(deadline, 0, &(struct itimerspec){.it_value.tv_nsec = GRACE_NS}, NULL);
}

atomic_bool *interruption_catch(void)
{
    static bool is_catching;
    if (is_catching)
        return &interrupted;
    is_catching = true;
    timer_create(CLOCK_MONOTONIC, NULL, &deadline);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}
