package allocator

import (
	"cmp"
	"strings"

	"github.com/accelfit/accelfit/allocator/internal/hash"
)

const defaultNamespace = "default"

// Key names a node or a workload. An empty Namespace means "default",
// and the keys that the engine returns always spell that out.
type Key struct{ Namespace, Name string }

// String gives namespace/name.
func (k Key) String() string { return k.Normal().Namespace + "/" + k.Name }

// Short gives a node's name as reasons print it: bare in default, and namespace/name elsewhere.
func (k Key) Short() string {
	if k.Normal().Namespace == defaultNamespace {
		return k.Name
	}
	return k.String()
}

// Compare orders keys by namespace, then by name.
func (k Key) Compare(other Key) int {
	if a, b := k.Normal().Namespace, other.Normal().Namespace; a != b {
		return strings.Compare(a, b)
	}
	return strings.Compare(k.Name, other.Name)
}

// Normal spells out an empty Namespace, so that keys can be compared with ==.
func (k Key) Normal() Key {
	if k.Namespace == "" {
		k.Namespace = defaultNamespace
	}
	return k
}

// Sees reports whether the workload k may use the node: one of its own namespace, or of default.
func (k Key) Sees(node Key) bool {
	return node.Namespace == defaultNamespace || node.Namespace == k.Namespace || node.Namespace == ""
}

// namespaces lists, in order, the namespaces whose nodes the workload k sees. The key must be normal.
func (k Key) namespaces() []string {
	if k.Namespace == defaultNamespace {
		return []string{defaultNamespace}
	}
	return []string{min(k.Namespace, defaultNamespace), max(k.Namespace, defaultNamespace)}
}

// WorkloadID tells a workload from every other, earlier ones of its name included.
type WorkloadID struct {
	Key Key
	UID string
}

// Compare orders workloads by key, then by UID.
func (id WorkloadID) Compare(other WorkloadID) int {
	return cmp.Or(id.Key.Compare(other.Key), cmp.Compare(id.UID, other.UID))
}

// ID returns the request's key, made normal, and its UID.
func (r Request) ID() WorkloadID { return WorkloadID{r.Key.Normal(), r.UID} }

// ID returns the allocation's key, made normal, and its UID.
func (a Allocation) ID() WorkloadID { return WorkloadID{a.Key.Normal(), a.UID} }

// halfHash keeps a holding within its size class.
type halfHash uint32

func (h halfHash) whole() uint64 { return uint64(h)<<32 | uint64(h) }

func (id WorkloadID) hash() halfHash {
	return halfHash(hash.Scramble(id.Key.hash() + hash.Text(id.UID)))
}

func (k Key) hash() uint64 { return hash.Scramble(hash.Text(k.Namespace) + 3*hash.Text(k.Name)) }
