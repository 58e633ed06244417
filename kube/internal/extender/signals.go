package extender

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/kube/internal/api"
)

// An extender can tell things to the rest of the cluster only by writing on pods.
const (
	roomKey   = "accelfit/room-found"
	roleLabel = "hami.io/scheduler-role"
)

// Wake returns a function that writes on a refused pod, since kube-scheduler tries a pod again when it changes.
func Wake(client *api.Client) func(context.Context, allocator.WorkloadID) error {
	return func(ctx context.Context, pod allocator.WorkloadID) error {
		now := time.Now().UTC().Format(time.RFC3339Nano)
		change := api.Change{UID: types.UID(pod.UID), Annotations: map[string]*string{roomKey: &now}}
		if _, err := client.ChangePod(ctx, pod.Key.Namespace, pod.Key.Name, change); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}
}

// ShowRole keeps on this replica's own pod the label by which HAMi's Service finds the leader, until ctx ends.
func ShowRole(ctx context.Context, client *api.Client, self allocator.Key, leads func() bool) {
	var shown string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		role := "follower"
		if leads() {
			role = "leader"
		}
		if role == shown {
			return
		}
		shown = role
		if _, err := client.ChangePod(ctx, self.Namespace, self.Name, api.Change{Labels: map[string]*string{roleLabel: &role}}); err != nil {
			klog.ErrorS(err, "Cannot label this replica's pod", "pod", self, "role", role)
			shown = ""
		}
	}, time.Second)
}
