/* Puts a random scenario under a random scheduling architecture. */
#include "build_options.h"
#include "support/maker.h"

static void add_schedulers(struct maker *maker)
{
    ADD(", decisionTime: {perJob: %s", PICK("0", "10ms", "200ms", "1s"));
    ADD(", perPod: %s}", PICK("0", "5ms"));
    if (one_in(maker, 2)) {
        ADD(", schedulers: %d", 1 + below(maker, 4));
        return;
    }
    ADD(", schedulers: [{name: high, takes: {minPriority: 1}, guaranteed: 0.5, max: %s", PICK("0.7", "1"));
    ADD(", hoard: %s}, {name: service, takes: {kind: service}, decisionTime: {perJob: 3s}, weight: 2}, "
        "{name: rest, count: 2}]",
        PICK("false", "true"));
}

struct trial_input random_architecture(struct arena *arena, uint32_t seed, struct trial_input input)
{
    struct maker *maker = &(struct maker){g_rand_new_with_seed(~seed), g_string_new(NULL)};
    ADD("{architecture: %s", PICK("monolithic", "borg", "shared-state", "shared-state", "mesos", "mesos", "yarn",
                                  HAVE_FLOW ? "poseidon" : "mesos", HAVE_FLOW ? "quincy" : "yarn"));
    add_schedulers(maker);
    ADD(", sharedState: {conflicts: %s", PICK("resources", "versions"));
    ADD(", commit: %s}", PICK("incremental", "all-or-nothing"));
    ADD(", mesos: {offers: %s", PICK("by-agent", "all"));
    ADD("%s}", PICK("", ", offerTimeout: 30s"));
    ADD(", yarn: {shares: %s}", PICK("memory", "dominant"));
    ADD(", flow: {weighBy: %s, migrate: true}", PICK("requests", "usage"));
    input.settings = arena_format(arena, "%s, %s", maker->out->str, input.settings + 1);
    g_string_free(maker->out, true);
    g_rand_free(maker->random_bits);
    return input;
}
