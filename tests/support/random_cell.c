/* Several blocks of nodes, overfull with jobs of alike pods that keep apart and preempt each other. */
#include "support/maker.h"

enum { JOB_KINDS = 6 };

void add_cell(struct maker *maker)
{
    for (int i = 0; i < maker->nodes; i++) {
        ADD("---\n{kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%d, rack: r%d}}, ", i, i, i / 3);
        ADD("status: {allocatable: {cpu: %s, ", PICK("2", "3", "4"));
        ADD("memory: 8Gi, pods: %s}}}\n", PICK("2", "110", "110"));
    }
    for (int i = 0; i < JOB_KINDS; i++) {
        ADD("---\n{kind: PodTemplate, metadata: {name: t%d}, template: {metadata: {labels: {app: a%d}}, ", i, i % 4);
        ADD("spec: {containers: [{name: c}], terminationGracePeriodSeconds: %s", PICK("0", "5", "30"));
        if (!one_in(maker, 3))
            ADD(", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, "
                "labelSelector: {matchLabels: {app: a%d}}}]}}",
                one_in(maker, 6) ? "rack" : "kubernetes.io/hostname", i % 4);
        ADD("}}}\n");
    }
}

void add_cell_trace(struct maker *maker)
{
    ADD("time,event,name,template,cpu,memory,priority,duration\n");
    for (int pods = 0, time = 0, job = 0; pods < 3 * maker->nodes; time += below(maker, 20), job++) {
        int template = below(maker, JOB_KINDS), priority = pods < 2 * maker->nodes ? below(maker, 2) : below(maker, 4);
        const char *cpu = PICK("0", "500m", "1", "1", "2", "2");
        const char *memory = PICK("0", "1Gi", "3Gi", "5Gi");
        for (int left = 1 + below(maker, 60); left; left--)
            ADD("%d,pod,p%d,t%d,%s,%s,%d,%d\n", time, pods++, template, cpu, memory, priority,
                150 * (1 + below(maker, 4)));
        if (one_in(maker, 4))
            ADD("%d,node-fail,n%d,,,,,20\n", time, below(maker, maker->nodes));
    }
}
