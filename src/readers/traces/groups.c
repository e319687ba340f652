/* The part of the trace builder that collects pods into gangs, and works out each gang's minimum size. */
#include "readers/traces/survey.h"

const struct gang_spec *survey_gang(struct survey *survey, const struct trace_event *event, const char *name,
                                    int32_t min_members, struct where where)
{
    const struct pod_spec *spec = event->spec;
    struct arena *arena = &survey->in->catalog->arena;
    bool is_named_by_row = *name;
    name = is_named_by_row ? name : spec->group;
    if (!name) {
        if (min_members)
            error_at(survey->in->err, where, "fill in the group column", "this pod has a minimum size but no group");
        return NULL;
    }
    uint64_t identity = gang_identity(spec->namespace, name);
    size_t number = map_number(&survey->group_numbers, identity);
    if (number == survey->groups.count) {
        const struct gang_spec *object = map_get(&survey->objects->gangs, identity);
        struct gang_spec own = {spec->namespace, arena_text(arena, name, strlen(name)),
                                is_named_by_row || min_members ? GANG_OF_TRACE : GANG_NOT_FOUND, .where = where};
        vec_push(&survey->groups, (struct surveyed_group){arena_copy(arena, object ? object : &own, sizeof own)});
    }
    struct surveyed_group *group = &survey->groups.items[number];
    if (min_members && group->stated_min && min_members != group->stated_min)
        error_at(survey->in->err, where, "give one minimum for the group, or leave the cell empty",
                 "the group %s has a minimum of %d here, and of %d in an earlier row", name, min_members,
                 group->stated_min);
    group->stated_min = min_members ? min_members : group->stated_min;
    group->spec->traced_pods = (int32_t)MIN((size_t)group->spec->traced_pods + trace_event_pods(event), INT32_MAX);
    return group->spec;
}

const char *survey_fresh_gang_name(struct survey *survey, const char *namespace, const char *name)
{
    uint64_t key = hash_text(hash_text(0, namespace), name);
    size_t earlier = GPOINTER_TO_SIZE(map_get(&survey->gang_namesakes, key));
    map_put(&survey->gang_namesakes, key, GSIZE_TO_POINTER(earlier + 1));
    return earlier ? arena_format(&survey->arena, "%s.%zu", name, earlier + 1) : name;
}

void survey_settle_groups(struct survey *survey)
{
    FOR_EACH (group, survey->groups) {
        struct gang_spec *spec = group->spec;
        spec->min_members = group->stated_min                ? group->stated_min
                            : spec->origin == GANG_OF_OBJECT ? spec->min_members
                            : spec->origin == GANG_OF_TRACE  ? spec->traced_pods
                                                             : 1;
        if (survey->is_restarted)
            spec->min_members = MIN(spec->min_members, spec->traced_pods);
        if (spec->min_members > spec->traced_pods)
            warnings_add_once(survey->in->warnings, "small group",
                              "%s: the group %s needs %d pods, but the trace gives it %d; such a gang never starts",
                              PLACE(spec->where), spec->name, spec->min_members, spec->traced_pods);
    }
    vec_free(&survey->groups);
    map_free(&survey->group_numbers);
    map_free(&survey->gang_namesakes);
}
