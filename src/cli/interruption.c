/* The signal handlers, and the cleanup of databases when a signal ends the program. */
#include "cli/interruption.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "store/store.h"

enum { GRACE_NS = 500000000 };

static const char cleanup_name[] = "podsim-tidy";

/* These are global because a signal handler can reach nothing else. */
static atomic_bool interrupted;
static timer_t deadline;
/* The command line of the cleanup process: its name, the signal to end by, and the paths of the databases. */
static char **_Atomic cleanup_words;
static char ending[2];

/* Ends the process by raising the signal. For SIGALRM, which marks the end of the grace period, it exits with
 * EXIT_INTERRUPTED instead. */
static void end_by(int number)
{
    if (number == SIGALRM)
        _exit(EXIT_INTERRUPTED);
    sigset_t none;
    sigemptyset(&none);
    signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(number);
}

/* SQLite removes the files beside a database when the database is closed, but a signal handler must not call SQLite.
 * It may call execv, so it restarts the program, which then opens and closes each database. */
static void clean_up_and_end_by(int number)
{
    ending[0] = (char)number;
    if (cleanup_words)
        execv("/proc/self/exe", cleanup_words);
    end_by(number);
}

void interruption_clean_up_if_asked(char **words)
{
    if (!words[0] || strcmp(words[0], cleanup_name) != 0 || !words[1])
        return;
    for (char **path = words + 2; *path; path++) {
        g_autofree char *log = g_strconcat(*path, "-wal", NULL);
        struct error ignored = {0};
        if (access(log, F_OK) == 0)
            store_close(store_open(*path, STORE_READ, NULL, &ignored), &ignored);
    }
    end_by(words[1][0]);
}

void interruption_register_database(const char *path)
{
    size_t count = cleanup_words ? g_strv_length(cleanup_words) : 2;
    char **old = cleanup_words, **words = g_new0(char *, count + 2);
    memcpy(words, old ? old : (char *[]){(char *)cleanup_name, ending}, count * sizeof *words);
    words[count] = g_strdup(path);
    cleanup_words = words;
    g_free(old);
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(signals[i], &(struct sigaction){.sa_handler = clean_up_and_end_by}, NULL);
    }
}

static void give_up(int number)
{
    static const char words[] = "\nInterrupted. Finished runs are saved. Repeat the command to resume.\n";
    if (write(STDERR_FILENO, words, sizeof words - 1) < 0)
        _exit(EXIT_FAILED);
    clean_up_and_end_by(number);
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
