package allocator

import "slices"

// journal lists how to undo each change of a transaction. Undoing calls no backend, so it cannot fail.
type journal struct {
	open  bool
	undos []func()
}

func (j *journal) note(undo func()) { j.undos = append(j.undos, undo) }

// atomically keeps the changes that fn makes only if it returns nil. Calls may nest.
func (l *ledger) atomically(fn func() error) (err error) {
	outer, mark, keep := l.journal.open, len(l.journal.undos), false
	l.journal.open = true
	l.share() // so that each node's first change leaves its old record whole
	defer func() {
		if !keep {
			l.undoTo(mark)
		}
		if l.journal.open = outer; !outer {
			l.journal.undos = nil
		}
	}()
	err = fn()
	keep = err == nil
	return err
}

func (l *ledger) undoTo(mark int) {
	l.journal.open = false
	for _, undo := range slices.Backward(l.journal.undos[mark:]) {
		undo()
	}
	l.journal.undos = slices.Delete(l.journal.undos, mark, len(l.journal.undos))
}

// noteReplacing notes a node's first change in an epoch, since undoing that undoes the later ones too.
func (l *ledger) noteReplacing(old, next *node) {
	switch {
	case !l.journal.open:
	case old == nil:
		l.journal.note(func() { l.swap(l.find(next.Key), nil) })
	case old.epoch != l.epoch.Load():
		l.journal.note(func() { l.swap(l.find(old.Key), old.copy()) })
	}
}
