/* The part of the trace builder that collects pods into gangs, and works out each gang's minimum size. */
#include "readers/traces/trace_builder.h"

const struct gang_spec *trace_builder_gang(struct trace_builder *builder, const struct trace_event *event,
                                           const char *name, int32_t min_members, struct where where)
{
    const struct pod_spec *spec = event->spec;
    struct arena *arena = &builder->in->catalog->arena;
    bool is_named_by_row = *name;
    name = is_named_by_row ? name : spec->group;
    if (!name) {
        if (min_members)
            error_at(builder->in->err, where, "fill in the group column", "this pod has a minimum size but no group");
        return NULL;
    }
    uint64_t identity = gang_identity(spec->namespace, name);
    size_t number = map_number(&builder->group_numbers, identity);
    if (number == builder->groups.count) {
        const struct gang_spec *object = map_get(&builder->objects->gangs, identity);
        struct gang_spec own = {spec->namespace, arena_text(arena, name, strlen(name)),
                                is_named_by_row || min_members ? GANG_OF_TRACE : GANG_NOT_FOUND, .where = where};
        vec_push(&builder->groups, (struct traced_gang){arena_copy(arena, object ? object : &own, sizeof own)});
    }
    struct traced_gang *group = &builder->groups.items[number];
    if (min_members && group->stated_min && min_members != group->stated_min)
        error_at(builder->in->err, where, "give one minimum for the group, or leave the cell empty",
                 "the group %s has a minimum of %d here, and of %d in an earlier row", name, min_members,
                 group->stated_min);
    group->stated_min = min_members ? min_members : group->stated_min;
    group->spec->traced_pods = (int32_t)MIN((size_t)group->spec->traced_pods + trace_event_pods(event), INT32_MAX);
    return group->spec;
}

const char *trace_builder_unique_gang_name(struct trace_builder *builder, const char *namespace, const char *name)
{
    uint64_t key = hash_text(hash_text(0, namespace), name);
    size_t earlier = GPOINTER_TO_SIZE(map_get(&builder->gang_name_counts, key));
    map_put(&builder->gang_name_counts, key, GSIZE_TO_POINTER(earlier + 1));
    return earlier ? arena_format(&builder->arena, "%s.%zu", name, earlier + 1) : name;
}

void trace_builder_finish_gangs(struct trace_builder *builder)
{
    FOR_EACH (group, builder->groups) {
        struct gang_spec *spec = group->spec;
        spec->min_members = group->stated_min                ? group->stated_min
                            : spec->origin == GANG_OF_OBJECT ? spec->min_members
                            : spec->origin == GANG_OF_TRACE  ? spec->traced_pods
                                                             : 1;
        if (builder->is_restarted)
            spec->min_members = MIN(spec->min_members, spec->traced_pods);
        if (spec->min_members > spec->traced_pods)
            warnings_add_once(builder->in->warnings, "small group",
                              "%s: the group %s needs %d pods, but the trace gives it %d; such a gang never starts",
                              PLACE(spec->where), spec->name, spec->min_members, spec->traced_pods);
    }
    vec_free(&builder->groups);
    map_free(&builder->group_numbers);
    map_free(&builder->gang_name_counts);
}
