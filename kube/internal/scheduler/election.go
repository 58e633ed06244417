package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/accelfit/accelfit/kube/internal/api"
)

// ErrNotLeader is a follower's answer.
var ErrNotLeader = errors.New("this replica is not the leader")

// Election says who leads.
type Election interface {
	// Term names this replica's present, unbroken spell of leadership, and is never empty. A follower's error matches [ErrNotLeader].
	// The answer must come from the API server and not from a cache, since each bind is fenced with it.
	Term(context.Context, *api.Client) (string, error)
}

// Sole is the election of a replica that has no rival.
type Sole struct{}

// Term is always the same.
func (Sole) Term(context.Context, *api.Client) (string, error) { return "sole replica", nil }

// Lease follows the Lease of the kube-scheduler on this host. It never writes it, so both lead together.
type Lease struct {
	Namespace, Name string
	// Host is the name of the host that they share. kube-scheduler holds a lease as <host>_<random>.
	Host string
	// Holder, if set, is the whole of that name, and Host is not read.
	Holder string
}

// Term reads the lease.
func (l Lease) Term(ctx context.Context, client *api.Client) (string, error) {
	lease, err := client.Lease(ctx, l.Namespace, l.Name)
	if apierrors.IsNotFound(err) {
		return "", l.notHeld()
	} else if err != nil {
		return "", fmt.Errorf("reading the lease: %w", err)
	}
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if host, _, _ := strings.Cut(holder, "_"); l.Holder == "" && host != l.Host || l.Holder != "" && holder != l.Holder {
		return "", l.notHeld()
	}
	return fmt.Sprintf("%s/%d/%s", holder, ptr.Deref(lease.Spec.LeaseTransitions, 0), lease.UID), nil
}

func (l Lease) notHeld() error {
	return fmt.Errorf("%w: the lease %s/%s is not held from host %s", ErrNotLeader, l.Namespace, l.Name, cmp.Or(l.Holder, l.Host))
}
