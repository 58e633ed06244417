package manifest

import "runtime"

const (
	// batchBytes is enough text to be worth a goroutine.
	batchBytes = 64 << 10
	// objectBytes is the least that an object counts as, since even an empty one takes about that much once it is decoded.
	objectBytes = 1 << 10
	// Batches are parsed at once up to mostBatches and mostBytes, which bounds the memory that parsing takes.
	mostBatches = 16
	mostBytes   = 2 << 20
)

// pipeline decodes pieces on every core, and visits their objects in order on the goroutine that adds them.
type pipeline[T any] struct {
	decode func(Object) (T, error)
	visit  func(T) error

	filling batch[T]
	started []*batch[T]
	// bytes is the text of those started, and err the first fault in the stream's order.
	bytes int
	err   error
}

type batch[T any] struct {
	pieces []piece
	bytes  int
	done   chan struct{}
	// values come before err.
	values []T
	err    error
}

func (p *pipeline[T]) add(next piece) error {
	p.filling.pieces = append(p.filling.pieces, next)
	if p.filling.bytes += max(len(next.text), objectBytes*max(len(next.itemLines), 1)); p.filling.bytes < batchBytes {
		return nil
	}
	for len(p.started) > 0 && (len(p.started) >= min(4*runtime.GOMAXPROCS(0), mostBatches) || p.bytes+p.filling.bytes > mostBytes) {
		p.deliverOldest()
	}
	full := p.filling
	full.done = make(chan struct{})
	p.filling, p.started, p.bytes = batch[T]{}, append(p.started, &full), p.bytes+full.bytes
	go func() {
		defer close(full.done)
		full.err = full.run(p.decode)
	}()
	return p.err
}

// finish takes the error that ended the cutting, if any. A fault in an earlier piece comes first.
func (p *pipeline[T]) finish(err error) error {
	p.filling.err = p.filling.run(p.decode)
	for len(p.started) > 0 {
		p.deliverOldest()
	}
	if p.deliver(&p.filling); p.err != nil {
		return p.err
	}
	return err
}

func (p *pipeline[T]) deliverOldest() {
	oldest := p.started[0]
	<-oldest.done
	p.started[0], p.started, p.bytes = nil, p.started[1:], p.bytes-oldest.bytes
	p.deliver(oldest)
}

func (p *pipeline[T]) deliver(b *batch[T]) {
	for i := 0; i < len(b.values) && p.err == nil; i++ {
		p.err = p.visit(b.values[i])
	}
	if p.err == nil {
		p.err = b.err
	}
}

func (b *batch[T]) run(decode func(Object) (T, error)) error {
	for i := range b.pieces {
		objects, err := b.pieces[i].objects()
		if err != nil {
			return err
		}
		for _, o := range objects {
			value, err := decode(o)
			if err != nil {
				return b.pieces[i].notJSON(err)
			}
			b.values = append(b.values, value)
		}
	}
	return nil
}
