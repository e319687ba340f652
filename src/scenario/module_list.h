/* The list of modules: one line for each. MODULE(name) stands for the table `module_name`. modules.c includes this file
 * several times, so it has no include guard.
 *
 * The list runs from the modules that are closest to the nodes to those that are closest to the pods and the user. A
 * node's change goes down the list and a pod's change goes up it, so the closest module hears first. Modules are loaded
 * and started from the top, and finish from the bottom. Add a new one at the bottom. */
MODULE(node_lifecycle)
MODULE(taint_eviction)
MODULE(drains)
MODULE(spot)
MODULE(cluster_autoscaler)
MODULE(karpenter)
MODULE(workloads)
MODULE(pod_autoscaler)
MODULE(budgets)
MODULE(events)
MODULE(descheduler)
MODULE(outage)
MODULE(right_sizing)
