package dump

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	allNamespaces = "--all-namespaces"
	// chartConfigMap is the name and chartLabel a label of the device ConfigMap, which HAMi's chart puts in chartNamespace by default.
	chartConfigMap, chartLabel, chartNamespace = "hami-scheduler-device", "app.kubernetes.io/component=hami-scheduler", "kube-system"
)

// Live says how much to read of a cluster beside its nodes, pods and quotas.
type Live struct {
	// Flags go to kubectl.
	Flags []string
	// DeviceConfig adds HAMi's ConfigMap. Workloads adds the commonest kinds, and what else bears on the pods that they make.
	DeviceConfig, Workloads bool
	// Disruption adds the PodDisruptionBudgets and PodGroups.
	Disruption bool
	// Subject is what was asked about. If it ends in KIND/NAME, that object is added whatever its kind.
	Subject string
}

// clusterReader is one reading of a cluster.
type clusterReader struct {
	*Dump
	Live
}

// ReadCluster adds what kubectl gets from the current cluster. What an answer can do without goes into [Dump.Unread] if it is refused.
func (d *Dump) ReadCluster(ctx context.Context, live Live) error {
	r := clusterReader{d, live}
	err := r.get(ctx, "nodes,pods,resourcequotas", allNamespaces)
	switch missing := forbidden(err); {
	case slices.Contains(missing, "nodes") || slices.Contains(missing, "pods"): // a part of the cluster gives wrong answers
		return fmt.Errorf("%w. You lack the permission to list %s across the cluster, and a card's use is the sum over every namespace's pods. "+
			"Ask for a ClusterRole that may list nodes, pods and resourcequotas, or for a dump. "+
			"Your own namespace is enough for: kubectl describe pod NAME | accelfit why", err, strings.Join(missing, ", "))
	case err != nil && len(missing) == 0:
		return err
	}
	r.makeDo(ctx, err)
	if live.DeviceConfig {
		r.readDeviceConfig(ctx)
	}
	if live.Disruption {
		r.readDisruption(ctx)
	}
	if live.Workloads {
		r.makeDo(ctx, r.get(ctx, "deployments,statefulsets,daemonsets,jobs,limitranges,namespaces,priorityclasses", allNamespaces))
		r.readSubject(ctx)
		if slices.ContainsFunc(d.Pods, func(p Pod) bool { return p.Queue != "" && (p.SuspendedBy != "" || len(p.Gates) > 0) }) {
			r.makeDo(ctx, r.get(ctx, "workloads.kueue.x-k8s.io", allNamespaces))
		}
	}
	return nil
}

func (r clusterReader) get(ctx context.Context, words ...string) error {
	return r.kubectl(ctx, slices.Concat([]string{"get"}, words, []string{"--output=json"}, r.Flags))
}

// makeDo takes the error of a reading that is not essential. What is forbidden across the cluster it reads in the user's own namespace.
func (r clusterReader) makeDo(ctx context.Context, err error, filter ...string) {
	missing := strings.Join(forbidden(err), ",")
	if missing == "" {
		if err != nil && !errors.Is(err, ErrEmpty) {
			r.Unread = append(r.Unread, fmt.Sprintf("a part of the cluster was not read, and so not checked: %v", err))
		}
		return
	}
	words, where := append([]string{missing}, filter...), "your context's namespace"
	if r.Namespace != "" {
		words, where = append(words, "--namespace="+r.Namespace), "namespace "+r.Namespace
	}
	text := fmt.Sprintf("you lack the permission to list %s across the cluster, so they were read only in %s", missing, where)
	if err := r.get(ctx, words...); err != nil {
		text = fmt.Sprintf("you lack the permission to list %s across the cluster, so those that you may not list in %s were not checked", missing, where)
	}
	r.Unread = append(r.Unread, text)
}

// readDeviceConfig goes by name and then by label, so that it never fetches all the ConfigMaps of a cluster.
func (r clusterReader) readDeviceConfig(ctx context.Context) {
	err := r.get(ctx, "configmaps", allNamespaces, "--field-selector=metadata.name="+chartConfigMap)
	switch {
	case len(r.DeviceConfigs) > 0:
	case len(forbidden(err)) > 0:
		_ = r.get(ctx, "configmaps", chartConfigMap, "--namespace="+chartNamespace) // the first refusal is the one to tell
	default:
		err = r.get(ctx, "configmaps", allNamespaces, "--selector="+chartLabel)
	}
	delete(r.Others, "ConfigMap") // the label brings others along, which the user never gave
	if len(r.DeviceConfigs) == 0 && len(forbidden(err)) > 0 {
		r.Unread = append(r.Unread, fmt.Sprintf("you lack the permission to get configmaps, such as %s/%s, so the default device configuration is assumed. "+
			"If the cluster has another, give it with --device-config-file", chartNamespace, chartConfigMap))
	}
}

// readDisruption adds what bears on evictions. A cluster that lacks a kind of PodGroup has no such gangs.
func (r clusterReader) readDisruption(ctx context.Context) {
	r.makeDo(ctx, r.get(ctx, "poddisruptionbudgets", allNamespaces))
	if !slices.ContainsFunc(r.Pods, func(p Pod) bool { return p.Ties.Group != "" }) {
		return
	}
	for _, kind := range []string{"podgroups.scheduling.x-k8s.io", "podgroups.scheduling.volcano.sh"} {
		if err := r.get(ctx, kind, allNamespaces); err != nil && !strings.Contains(err.Error(), "doesn't have a resource type") {
			r.makeDo(ctx, err)
		}
	}
}

var kindAndName = regexp.MustCompile(`(?:^|/)([A-Za-z][\w.-]*)/([a-z0-9][a-z0-9.-]*)$`)

func (r clusterReader) readSubject(ctx context.Context) {
	parts := kindAndName.FindStringSubmatch(r.Subject)
	if parts == nil || slices.ContainsFunc(r.Pods, func(p Pod) bool {
		return p.Key.Name == parts[2] && (p.Key.Namespace == parts[1] || p.IsKind(parts[1]))
	}) {
		return
	}
	// Any other failure means that the word is a namespace and no kind, or that there is no such object.
	filter := "--field-selector=metadata.name=" + parts[2]
	if err := r.get(ctx, parts[1], allNamespaces, filter); len(forbidden(err)) > 0 {
		r.makeDo(ctx, err, filter)
	}
}
