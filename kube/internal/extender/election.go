package extender

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/kube/internal/api"
)

// A term names one unbroken spell of leadership.
const (
	noTerm   = ""
	soleTerm = "sole replica"
)

const roleLabel = "hami.io/scheduler-role"

var errNotLeader = errors.New("this replica is not the leader")

// Election names the Lease of the kube-scheduler beside this extender. The extender never writes it, so both lead together.
type Election struct {
	Namespace, Name string
	// Host is the name of the host that they share. kube-scheduler holds a lease as <host>_<random>.
	Host string
}

func (el *Election) String() string {
	return fmt.Sprintf("the lease %s/%s is not held from host %s", el.Namespace, el.Name, el.Host)
}

// term reads the lease.
func (el *Election) term(ctx context.Context, client *api.Client) (string, error) {
	if el == nil {
		return soleTerm, nil
	}
	lease, err := client.Lease(ctx, el.Namespace, el.Name)
	if apierrors.IsNotFound(err) {
		return noTerm, nil
	} else if err != nil {
		return noTerm, fmt.Errorf("reading the lease: %w", err)
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if host, _, _ := strings.Cut(holder, "_"); host != el.Host {
		return noTerm, nil
	}
	return fmt.Sprintf("%s/%d/%s", holder, ptr.Deref(lease.Spec.LeaseTransitions, 0), lease.UID), nil
}

// lasts fails unless the term is still the current one.
func (el *Election) lasts(ctx context.Context, client *api.Client, term string) error {
	now, err := el.term(ctx, client)
	if err == nil && now != term {
		return errNotLeader
	}
	return err
}

// showRole keeps the role label on this replica's pod.
func (e *Extender) showRole(ctx context.Context) {
	var shown string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		role := "follower"
		if e.Leads() {
			role = "leader"
		}
		if role == shown {
			return
		}
		shown = role
		if _, err := e.client.ChangePod(ctx, e.Self.Namespace, e.Self.Name, api.Change{Labels: map[string]*string{roleLabel: &role}}); err != nil {
			klog.ErrorS(err, "Cannot label this replica's pod", "pod", e.Self, "role", role)
			shown = ""
		}
	}, tick)
}
