package admission

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/accelfit/accelfit/hami"
)

// apply records the changes that give the pod its admission.
func apply(changes *patch, pod *corev1.Pod, admission hami.Admission) {
	if name := admission.SchedulerName; name != "" && name != pod.Spec.SchedulerName {
		add(changes, "/spec/schedulerName", name)
	}
	if len(pod.Annotations) == 0 && len(admission.Annotations) > 0 {
		add(changes, "/metadata/annotations", admission.Annotations)
	} else {
		for _, key := range slices.Sorted(maps.Keys(admission.Annotations)) {
			add(changes, "/metadata/annotations/"+escape(key), admission.Annotations[key])
		}
	}
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for i, additions := range admission.Containers {
		path := fmt.Sprintf("/spec/initContainers/%d", i)
		if inits := len(pod.Spec.InitContainers); i >= inits {
			path = fmt.Sprintf("/spec/containers/%d", i-inits)
		}
		addLimits(changes, path, containers[i].Resources, additions.Limits)
		addEnv(changes, path, containers[i].Env, additions.Env)
	}
	if admission.RuntimeClass != "" && pod.Spec.RuntimeClassName == nil {
		add(changes, "/spec/runtimeClassName", admission.RuntimeClass)
	}
}

// addLimits writes the list whole, since the container may lack it. The API server wants any request to equal its limit.
func addLimits(changes *patch, path string, stated corev1.ResourceRequirements, wanted map[string]string) {
	if len(wanted) == 0 {
		return
	}
	limits := corev1.ResourceList{}
	maps.Copy(limits, stated.Limits)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		limits[corev1.ResourceName(name)] = resource.MustParse(wanted[name])
		if _, requested := stated.Requests[corev1.ResourceName(name)]; requested {
			add(changes, path+"/resources/requests/"+escape(name), wanted[name])
		}
	}
	add(changes, path+"/resources/limits", limits)
}

// addEnv appends each variable, unless it is in force already. Of two with one name the later wins.
func addEnv(changes *patch, path string, env []corev1.EnvVar, wanted []hami.EnvVar) {
	last := map[string]corev1.EnvVar{}
	for _, variable := range env {
		last[variable.Name] = variable
	}
	var missing []corev1.EnvVar
	for _, w := range wanted {
		if variable := (corev1.EnvVar{Name: w.Name, Value: w.Value}); last[w.Name] != variable {
			missing = append(missing, variable)
		}
	}
	if len(env) == 0 && len(missing) > 0 {
		add(changes, path+"/env", missing)
		return
	}
	for _, variable := range missing {
		add(changes, path+"/env/-", variable)
	}
}
