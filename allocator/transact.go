package allocator

import "cmp"

// Transact keeps what fn does to tx only if it returns nil. After an error or a panic the engine is as it was.
// Its cost follows what is changed, in any size of cluster.
//
// tx has every method, and a Transact on it is a savepoint. Other callers wait until fn returns, and see all of the change
// or none, so fn must not call e. Afterwards tx is empty: it changes nothing, and its methods return an error that matches [ErrInvalid].
func (e *Engine) Transact(fn func(tx *Engine) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if fn == nil || e.ended != nil {
		return cmp.Or(e.ended, refuseNil("Transact", true))
	}
	return e.ledger.atomically(func() error {
		tx := &Engine{config: e.config, ledger: e.ledger}
		defer tx.endTransaction()
		return fn(tx)
	})
}

func (e *Engine) endTransaction() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ledger, e.ended = newLedger(), &FieldError{Field: "the transaction", Got: "over", Want: "one whose function has not yet returned"}
}
