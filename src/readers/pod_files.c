/* Reads a file of pods or workloads apart from the scenario, with the admission rules of the scenario's cluster. */
#include "readers/pod_files.h"

#include "model/pod_doc.h"
#include "model/pod_revision.h"
#include "readers/dumps/controller_builder.h"
#include "readers/dumps/device_links.h"
#include "readers/dumps/manifests.h"
#include "readers/load_context.h"

static void read_file(void *context, struct source *source)
{
    manifests_read(context, source);
}

/* A DaemonSet's pod gets what its controller would add. */
static struct doc *pod_of_template(struct arena *arena, const struct pod_template *template)
{
    struct doc *pod = template_pod_doc(arena, template, NULL);
    if (strcmp(template->kind, "DaemonSet") == 0) {
        tolerate_node_conditions(arena, pod);
        pod_doc_set_owner(arena, pod, template->kind, template->name);
    }
    return pod;
}

/* Sets `claims` to the volumeClaimTemplates of the last workload that has any. */
static bool read_pods(struct read_context *in, const struct objects *cluster, const struct doc *path, listed_pods *pods,
                      claim_list *claims)
{
    struct objects found = {0};
    struct provenance provenance = {0};
    struct manifests manifests = manifests_begin(in, &found, true);
    read_path(in, path, &provenance, read_file, &manifests);
    manifests_expand(&manifests, true);
    FOR_EACH (template, found.templates)
        vec_push(&found.pods, (struct listed_pod){.name = template->name,
                                                  .reduced = pod_of_template(&in->catalog->arena, template)});
    FOR_EACH (workload, manifests.workloads.all)
        *claims = workload->claims.count ? workload->claims : *claims;
    manifests_make_specs(&manifests, device_links_with_pod_file(in, cluster, &found));
    FOR_EACH (pod, found.pods)
        if (pod->spec)
            device_links_mark_pod_file(pod->spec, &found);
    manifests_end(&manifests);
    if (!found.pods.count)
        error_at(in->err, path->where, "give a Pod, a PodTemplate or a workload such as a Deployment",
                 "there is no pod in '%s'", path->text);
    vec_append(pods, found.pods);
    objects_free(&found);
    provenance_free(&provenance);
    return !failed(in->err);
}

bool pod_file_read(struct read_context *in, const struct objects *cluster, const struct doc *path, listed_pods *pods)
{
    return read_pods(in, cluster, path, pods, &(claim_list){0});
}

struct listed_pod pod_file_read_replica(struct read_context *in, const struct objects *cluster, const struct doc *path)
{
    listed_pods pods = {0};
    claim_list claims = {0};
    struct listed_pod pod =
        read_pods(in, cluster, path, &pods, &claims) && pods.count ? pods.items[0] : (struct listed_pod){0};
    if (pods.count > 1)
        error_at(in->err, path->where, "keep one; or add the file with --cluster, and give --pod a workload's name",
                 "'%s' has %zu pods or workloads, such as %s and %s", path->text, pods.count, pods.items[0].name,
                 pods.items[1].name);
    vec_free(&pods);
    if (pod.spec && (claims.count || pod.spec->owner.type == OWNER_STATEFUL_SET))
        pod.spec = pod_spec_for_any_ordinal(in->catalog, pod.spec, claims.count ? "" : pod.name, claims);
    /* A dumped pod's nodeName only says where that pod happens to run. Further replicas may go anywhere. */
    if (pod.spec && pod.uid) {
        struct pod_spec *unbound = pod_spec_add(in->catalog, pod.spec);
        unbound->node_name = in->catalog->known.empty;
        pod.spec = unbound;
    }
    return pod;
}
