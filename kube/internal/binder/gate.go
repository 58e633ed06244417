package binder

import (
	"context"
	"errors"
)

// errLocked leaves out who holds the lock, since that pod may be another namespace's.
var errLocked = errors.New("the node stayed locked: its device plugin is still starting other pods")

// gate lines up this process's binds on one node, so that only the first of them asks for the node lock.
type gate struct {
	turn     chan struct{}
	unlocked chan struct{}
	users    int
}

func (b *Binder) join(node string) *gate {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gates == nil {
		b.gates = map[string]*gate{}
	}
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

func (g *gate) enter(patience context.Context) error {
	select {
	case g.turn <- struct{}{}:
		return nil
	case <-patience.Done():
		return errLocked
	}
}

func (g *gate) exit() { <-g.turn }

// Unlocked wakes the bind that waits for the node. Without it, the bind finds out by asking.
func (b *Binder) Unlocked(node string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if g := b.gates[node]; g != nil {
		select {
		case g.unlocked <- struct{}{}:
		default:
		}
	}
}
