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
	Taken time.Time
	// Pod is zero in the old form, which has the time alone.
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

// Expired reports whether the lock is too old to keep. So is one from far ahead, which a broken clock would keep for as long.
func (l Lock) Expired(now time.Time, timeout time.Duration) bool {
	return now.Sub(l.Taken).Abs() > timeout
}

// NeedsLock reports whether a device plugin will read the node lock when the request's pod starts, and remove it.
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

// OtherLocks lists those that a bind of the request must take, whether or not it needs [LockKey] too.
func (c *Codec) OtherLocks(r allocator.Request) (locks []LockRule) {
	for _, k := range c.kindsAskedBy(&r) {
		if k.ownLock.Key != "" {
			locks = append(locks, k.ownLock)
		}
	}
	return locks
}

// OutlastsLock reports whether a placed pod has containers yet to be given their cards, some of them perhaps after its node lock
// has gone. A lock taken for another pod meanwhile would hand that pod's cards to them.
//
// The kubelet calls a device plugin for each container and kind, and no plugin keeps the lock for another.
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
