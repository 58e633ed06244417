package admission

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// prepare gives the pod what the kubelet and the container runtime need. The request is empty for a pod without cards.
func (w *Webhook) prepare(pod *corev1.Pod, asked allocator.Request, changes *patch) {
	var all []allocator.Demand
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		path := fmt.Sprintf("/spec/initContainers/%d", i)
		if inits := len(pod.Spec.InitContainers); i >= inits {
			path = fmt.Sprintf("/spec/containers/%d", i-inits)
		}
		var demands []allocator.Demand
		if i < len(asked.Containers) {
			demands = asked.Containers[i].Demands
		}
		if limits := w.limits(&c, demands); len(limits) > len(c.Resources.Limits) {
			add(changes, path+"/resources/limits", limits)
		}
		setEnv(changes, path, c.Env, w.Runtime.env(&c, demands))
		all = append(all, demands...)
	}
	if class := w.Runtime.class(all); class != "" && pod.Spec.RuntimeClassName == nil {
		add(changes, "/spec/runtimeClassName", class)
	}
}

// limits spells out an NVIDIA container's count, without which the kubelet would not call the device plugin, and a whole card's cores.
func (w *Webhook) limits(c *corev1.Container, demands []allocator.Demand) corev1.ResourceList {
	d, asks := demandFor(demands, nvidia.Kind)
	if !asks {
		return nil
	}
	kinds := w.Codec.Names()
	names := kinds[slices.IndexFunc(kinds, func(n hami.Names) bool { return n.Kind == nvidia.Kind })]
	limits := corev1.ResourceList{}
	maps.Copy(limits, c.Resources.Limits)
	fill := func(name string, amount int64) {
		if _, stated := limits[corev1.ResourceName(name)]; !stated && name != "" {
			limits[corev1.ResourceName(name)] = resource.MustParse(strconv.FormatInt(amount, 10))
		}
	}
	fill(names.Count, int64(d.Count))
	if d.Cores == 100 {
		fill(names.Cores, d.Cores)
	}
	return limits
}

func demandFor(demands []allocator.Demand, kind string) (allocator.Demand, bool) {
	if at := slices.IndexFunc(demands, func(d allocator.Demand) bool { return d.Kind == kind }); at >= 0 {
		return demands[at], true
	}
	return allocator.Demand{}, false
}

// setEnv appends each variable, unless it is in force already. Of two with one name the later wins.
func setEnv(changes *patch, path string, env, wanted []corev1.EnvVar) {
	last := map[string]corev1.EnvVar{}
	for _, variable := range env {
		last[variable.Name] = variable
	}
	wanted = slices.DeleteFunc(wanted, func(variable corev1.EnvVar) bool { return last[variable.Name] == variable })
	if len(env) == 0 && len(wanted) > 0 {
		add(changes, path+"/env", wanted)
		return
	}
	for _, variable := range wanted {
		add(changes, path+"/env/-", variable)
	}
}
