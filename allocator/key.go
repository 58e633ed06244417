package allocator

import "cmp"

const defaultNamespace = "default"

// Key names a node or a workload. An empty Namespace means "default",
// and the keys that the engine returns always spell that out.
type Key struct{ Namespace, Name string }

// String gives namespace/name.
func (k Key) String() string { return k.normal().Namespace + "/" + k.Name }

// Short gives a node's name as reasons print it: bare in default, and namespace/name elsewhere.
func (k Key) Short() string {
	if k.normal().Namespace == defaultNamespace {
		return k.Name
	}
	return k.String()
}

// Compare orders keys by namespace, then by name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.normal().Namespace, other.normal().Namespace), cmp.Compare(k.Name, other.Name))
}

func (k Key) normal() Key {
	if k.Namespace == "" {
		k.Namespace = defaultNamespace
	}
	return k
}

// sees reports whether the workload k may use the node. Both keys must be normal.
func (k Key) sees(node Key) bool {
	return node.Namespace == defaultNamespace || node.Namespace == k.Namespace
}

// namespaces lists, in order, the namespaces whose nodes the workload k sees.
func (k Key) namespaces() []string {
	if k.Namespace == defaultNamespace {
		return []string{defaultNamespace}
	}
	return []string{min(k.Namespace, defaultNamespace), max(k.Namespace, defaultNamespace)}
}

type workloadID struct {
	Key
	uid string
}

func (id workloadID) hash() uint64 {
	return scramble(hashText(id.Namespace) + 3*hashText(id.Name) + 5*hashText(id.uid))
}
