/* The program's entry: finds the command, runs it, and turns an error into a message and an exit status. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "version.h"

static const struct command *const commands[] = {&command_run,
                                                 &command_compare,
                                                 &command_tune,
                                                 &command_capacity_fit,
                                                 &command_capacity_size,
                                                 &command_capacity_headroom,
                                                 &command_capacity_survive,
                                                 &command_explain,
                                                 &command_check,
                                                 &command_verify,
                                                 &command_convert,
                                                 &command_generate,
                                                 &command_plot,
                                                 &command_report,
                                                 &command_export,
                                                 &command_merge,
                                                 &command_runs,
                                                 &command_plugins,
                                                 &command_schema};

/* Prints the commands whose names start with `prefix`, each with its summary and its first example. */
static void print_commands(const char *prefix, FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (g_str_has_prefix(commands[i]->name, prefix))
            fprintf(out, "  %-17s  %s\n%23s%.*s\n", commands[i]->name, commands[i]->summary, "",
                    (int)strcspn(commands[i]->example, "\n"), commands[i]->example);
}

static void print_overview(FILE *out)
{
    fputs("podsim replays pod arrivals and node events through Kubernetes' scheduler, on a simulated clock.\n\nUsage: "
          "podsim COMMAND [FLAG...]\n\nCommands:\n",
          out);
    print_commands("", out);
    fputs("\n'podsim COMMAND --help' lists a command's flags; 'podsim --version' prints the version.\nExit status: 0 "
          "done, 1 failed, 2 bad usage or input, 3 a --require was not met.\n",
          out);
}

static const struct command *find_command(const char *name, struct error *err)
{
    const char *names[COUNT_OF(commands) + 3] = {[COUNT_OF(commands)] = "--help", "--version"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(names[i] = commands[i]->name, name) == 0)
            return commands[i];
    error_unknown(err, (struct where){0}, "command", name, names);
    return NULL;
}

static enum exit_status dispatch(char **argv, struct error *err)
{
    bool wants_help = argv[1] && g_strv_contains(NAMES("--help", "-h", "help"), argv[1]);
    if (!argv[1] || (wants_help && !argv[2])) {
        print_overview(wants_help ? stdout : stderr);
        return wants_help ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (g_strv_contains(NAMES("--version", "version"), argv[1])) {
        puts("podsim " PODSIM_VERSION);
        return EXIT_DONE;
    }
    char **words = argv + 1 + wants_help;
    bool is_question = strcmp(words[0], "capacity") == 0;
    if (is_question && (!words[1] || *words[1] == '-')) {
        wants_help |= words[1] && g_strv_contains(NAMES("--help", "-h"), words[1]);
        fputs("Usage: podsim capacity QUESTION [SCENARIO] [FLAG...]\n\n", wants_help ? stdout : stderr);
        print_commands(words[0], wants_help ? stdout : stderr);
        return wants_help ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    const struct command *command = find_command(is_question ? FORMAT("%s %s", words[0], words[1]) : words[0], err);
    struct arguments arguments = {0};
    enum exit_status status = EXIT_DONE;
    if (command && (wants_help || arguments_parse(command, argv, &arguments, err))) {
        if (wants_help || arguments.wants_help)
            command_print_help(command, stdout);
        else
            status = command->run(&arguments, err);
    }
    arena_free(&arguments.arena);
    return status;
}

/* A run visits thousands of small arrays in no particular order, and is about a sixth faster if they lie in huge pages.
 * So the heap grows once by a large step, which takes no memory until it is used, and the kernel is asked for those. */
static void ask_for_huge_pages(void)
{
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
    enum { STEP_BYTES = 128 << 20, LARGEST_ON_HEAP_BYTES = 32 << 20, FIRST_BYTES = 1 << 20 };
    mallopt(M_TOP_PAD, STEP_BYTES);
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP_BYTES);
    char *before = sbrk(0);
    void *volatile block = g_malloc(FIRST_BYTES);
    madvise(before, (size_t)((char *)sbrk(0) - before), MADV_HUGEPAGE);
    g_free(block);
#endif
}

int main(int argc, char **argv)
{
    interruption_clean_up_if_asked(argv);
    ask_for_huge_pages();
    struct error err = {0};
    /* With SIGXFSZ ignored, writing past the limit on file size fails as it does on a full disk, and is reported. */
    signal(SIGXFSZ, SIG_IGN);
    enum exit_status status = dispatch(argv, &err);
    if (fflush(stdout) != 0 || ferror(stdout))
        error_system(&err, NULL, "cannot write to standard output: %s", g_strerror(errno));
    if (!failed(&err))
        return (int)status;
    fprintf(stderr, "error: %s\n", err.message);
    if (*err.hint)
        fprintf(stderr, "  hint: %s\n", err.hint);
    return err.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILED;
}
