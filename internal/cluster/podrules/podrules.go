// Package podrules has Kubernetes' rules about what a pod states, for every reader of pods.
package podrules

import "github.com/accelfit/accelfit/hami"

// IsSidecar reports whether an init container with this restartPolicy runs for as long as its pod.
func IsSidecar(restartPolicy string) bool { return restartPolicy == "Always" }

// InitEnded reports whether there are init containers, sidecars aside, and all have succeeded.
// The exit codes are those of the containers that have terminated, by name.
func InitEnded(initContainers []hami.Container, exitCodes map[string]int32) (ended bool) {
	for _, c := range initContainers {
		if c.Sidecar {
			continue
		}
		if code, terminated := exitCodes[c.Name]; !terminated || code != 0 {
			return false
		}
		ended = true
	}
	return ended
}
