package hami

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/accelfit/accelfit/allocator"
)

// The handshake of a bind with HAMi's device plugins.
const (
	// LockKey is the node annotation that holds a [Lock].
	LockKey = "hami.io/mutex.lock"
	// LockTimeout is the age at which a lock may be broken, unless the scheduler is told another.
	LockTimeout = 5 * time.Minute
	// BindPhaseKey is "allocating" on a pod until its device plugin writes "success" or "failed".
	BindPhaseKey = "hami.io/bind-phase"
	// BindTimeKey has the time of a pod's bind, in Unix seconds.
	BindTimeKey = "hami.io/bind-time"
)

// Lock tells a node's device plugins which pod the kubelet is starting. The plugin removes it.
type Lock struct {
	// Taken is when the scheduler took the lock. The annotation keeps whole seconds.
	Taken time.Time
	// Pod is the one that is starting. It is zero in older HAMi's form and under a [LockRule], which have the time alone.
	Pod allocator.Key
}

// lockHolder matches a namespace and a pod's name, so that what is read from a lock is safe in a URL.
var lockHolder = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62},[a-z0-9][a-z0-9.-]{0,252}$`)

// ParseLock reads the value of [LockKey]. A lock that cannot be read is of no use to a device plugin, and may be broken.
func ParseLock(text string) (_ Lock, ok bool) {
	stamp, holder, named := strings.Cut(text, ",")
	taken, err := time.Parse(time.RFC3339, stamp)
	if err != nil || named && !lockHolder.MatchString(holder) {
		return Lock{}, false
	}
	namespace, name, _ := strings.Cut(holder, ",")
	return Lock{taken, allocator.Key{Namespace: namespace, Name: name}}, true
}

// String gives the value of [LockKey].
func (l Lock) String() string {
	if l.Pod.Name == "" {
		return l.Taken.Format(time.RFC3339)
	}
	return l.Taken.Format(time.RFC3339) + "," + l.Pod.Normal().Namespace + "," + l.Pod.Name
}

// Expired reports whether the lock is older than the timeout, and so may be broken.
// One dated more than that into the future has expired too, so that a wrong clock cannot stall a node.
func (l Lock) Expired(now time.Time, timeout time.Duration) bool {
	return now.Sub(l.Taken).Abs() > timeout
}

// NeedsLock reports whether a bind of the request's pod must take the lock at [LockKey].
// If not, it must leave the lock alone, since no device plugin would remove it.
func (c *Codec) NeedsLock(r allocator.Request) bool {
	return slices.ContainsFunc(c.kindsAskedBy(&r), func(k *cardKind) bool { return k.lock != takesNoLock })
}

// LockRule is a lock that one maker's device plugin has of its own. Its value is a [Lock] without a pod.
type LockRule struct {
	// Key is the node annotation.
	Key string
	// Timeout is the age at which it may be broken.
	Timeout time.Duration
}

// OtherLocks lists the makers' own locks that a bind of the request's pod must take, whatever [Codec.NeedsLock] says.
func (c *Codec) OtherLocks(r allocator.Request) (locks []LockRule) {
	for _, k := range c.kindsAskedBy(&r) {
		if k.ownLock.Key != "" {
			locks = append(locks, k.ownLock)
		}
	}
	return locks
}

// OutlastsLock reports whether a bound pod still keeps its node busy even if its lock has gone. Bind no other pod with a lock there
// until it is false, or this pod's remaining containers may be handed that pod's cards.
//
// That can happen because the kubelet calls a device plugin once for each container and kind. Some plugins remove the lock
// after the first container, and none keeps it for another maker's plugin.
func (c *Codec) OutlastsLock(p Pod) bool {
	if p.Phase != "" && p.Phase != "Pending" || p.Annotations[BindPhaseKey] == "failed" {
		return false
	}
	kinds, early, waiting := 0, false, false
	for _, k := range c.kinds {
		if calls := p.containersIn(k.Allocated); calls > 0 && k.lock != takesNoLock {
			kinds++
			early = early || k.lock == losesLockEarly && calls > 1
			waiting = waiting || p.containersIn(k.ToAllocate) > 0
		}
	}
	return waiting && (early || kinds > 1)
}

// containersIn counts those that have cards in an annotation of grants. No device plugin starts any from one that it cannot read.
func (p *Pod) containersIn(key string) int {
	entries, _ := parseGrants(key, p.Annotations[key], "")
	return len(slices.DeleteFunc(entries, func(grants []allocator.Grant) bool { return len(grants) == 0 }))
}
