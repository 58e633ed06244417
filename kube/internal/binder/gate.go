package binder

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/accelfit/accelfit/hami"
)

// ErrLocked ends a wait for the node lock. It leaves out who holds the lock, since that pod may be another namespace's.
var ErrLocked = errors.New("the node stayed locked: its device plugin is still starting other pods")

// gate lines up this process's binds on one node, so that only the first of them asks for the node lock.
type gate struct {
	turn     chan struct{}
	unlocked chan struct{}
	users    int
}

func (b *Binder) join(node string) *gate {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gates[node] == nil {
		b.gates[node] = &gate{turn: make(chan struct{}, 1), unlocked: make(chan struct{}, 1)}
	}
	b.gates[node].users++
	return b.gates[node]
}

func (b *Binder) leave(node string, g *gate) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if g.users--; g.users == 0 {
		delete(b.gates, node)
	}
}

// enter takes a turn that is free even with no patience at all.
func (g *gate) enter(patience context.Context) error {
	select {
	case g.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case g.turn <- struct{}{}:
		return nil
	case <-patience.Done():
		return ErrLocked
	}
}

func (g *gate) exit() { <-g.turn }

// nudge has the bind whose turn it is, if there is one, look again.
func (g *gate) nudge() {
	if g == nil {
		return
	}
	select {
	case g.unlocked <- struct{}{}:
	default:
	}
}

// SetNode shows the binder a node, so that a bind can wait for its lock without asking. The node must not be changed afterwards.
func (b *Binder) SetNode(node *corev1.Node) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nodes[node.Name] = node
	if node.Annotations[hami.LockKey] == "" {
		b.gates[node.Name].nudge()
	}
}

// RemoveNode forgets a node.
func (b *Binder) RemoveNode(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.nodes, name)
}

// lastSeen may be stale or nil. That is safe, since a write of the lock names the version that it saw.
func (b *Binder) lastSeen(name string) *corev1.Node {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.nodes[name]
}

// advance records the binder's own write, unless the informer has moved on from the version before it.
func (b *Binder) advance(from, to *corev1.Node) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if seen := b.nodes[from.Name]; seen != nil && seen.ResourceVersion == from.ResourceVersion {
		b.nodes[from.Name] = to
	}
}
