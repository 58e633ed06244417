package advice

import (
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// Apply releases the victims and makes the cluster changes, after which the Allocation can be committed.
// It is for what-if, and is not atomic: give it a clone. It places no victim anew.
func (a Advice) Apply(e *allocator.Engine) error {
	for _, v := range a.Victims {
		e.Release(v.Key, v.UID)
	}
	var fixes []ClusterChange
	for _, c := range a.Cluster {
		if c.DeviceID != "" {
			fixes = append(fixes, c)
		} else if err := c.raiseQuota(e, a.Allocation.Key); err != nil {
			return err
		}
	}
	if len(fixes) == 0 {
		return nil
	}
	n, _ := e.Node(a.Allocation.Node)
	for _, fix := range fixes {
		if cardAt(n.Devices, fix.DeviceID) < 0 {
			return fmt.Errorf("advice to %s: %w: node %s has no such card", fix, allocator.ErrStale, a.Allocation.Node.Short())
		}
	}
	return e.SetNode(fixed(n.Node, fixes))
}

func (c ClusterChange) raiseQuota(e *allocator.Engine, workload allocator.Key) error {
	var quota allocator.Quota
	for _, q := range e.Quotas() {
		if q.Namespace == workload.Normal().Namespace && q.Kind == c.Kind {
			quota = q.Quota
		}
	}
	if c.Action == RaiseMemoryQuota {
		quota.MemoryMiB = &c.To
	} else {
		quota.Cores = &c.To
	}
	return e.SetQuota(workload.Namespace, c.Kind, quota)
}

func cardAt(devices []allocator.Device, id string) int {
	return slices.IndexFunc(devices, func(d allocator.Device) bool { return d.ID == id })
}

func fixed(n allocator.Node, fixes []ClusterChange) allocator.Node {
	n.Devices = slices.Clone(n.Devices)
	for _, fix := range fixes {
		switch d := &n.Devices[cardAt(n.Devices, fix.DeviceID)]; fix.Action {
		case Uncordon:
			d.Cordoned = false
		case Repair:
			d.Unhealthy = false
		default:
			d.Capacity.Slots = fix.To
		}
	}
	return n
}
