package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/accelfit/accelfit/allocator"
)

// job is a gang in a queue, which is its namespace.
type job struct {
	allocator.Gang
	queue string
	// minutes is how long it runs, and ends when it will have, if it has started.
	minutes, ends int
}

// scheduler keeps no count of free cards: it asks the engine.
type scheduler struct {
	engine *allocator.Engine
	// shares are the cards that each queue is promised. It may borrow more while they are idle.
	shares           map[string]int64
	now              int
	waiting, running []*job
}

var errTakeBack = errors.New("only a trial")

// cycle starts what it can, in order, with the jobs that would borrow last.
// The first job that must wait is promised a time, and no later one may delay it.
func (s *scheduler) cycle() error {
	var entitled, borrowing []*job
	for _, j := range s.waiting {
		if s.wouldBorrow(s.engine, j) {
			borrowing = append(borrowing, j)
		} else {
			entitled = append(entitled, j)
		}
	}
	s.waiting = slices.Concat(entitled, borrowing)

	var first *job
	var promised int
	for i := 0; i < len(s.waiting); i++ {
		j := s.waiting[i]
		var placed allocator.GangPlacement
		var victims []allocator.Allocation
		err := s.engine.Transact(func(tx *allocator.Engine) (err error) {
			if placed, victims, err = s.start(tx, j); err == nil && first != nil && s.now+j.minutes > promised && !s.fitsAt(tx, first, promised) {
				return errTakeBack
			}
			return err
		})
		switch {
		case err == nil:
			s.started(j, placed, victims)
			i--
		case !errors.Is(err, errTakeBack) && !errors.As(err, new(*allocator.GangError)):
			return err
		case first == nil:
			if minute, ever := s.earliest(j); ever {
				first, promised = j, minute
			}
		}
	}
	return nil
}

// start takes idle cards if there are any. A job within its queue's share may also reclaim what others have borrowed.
func (s *scheduler) start(tx *allocator.Engine, j *job) (allocator.GangPlacement, []allocator.Allocation, error) {
	placed, err := tx.AllocateGang(j.Gang)
	if err == nil || s.wouldBorrow(tx, j) {
		return placed, nil, err
	}
	borrowers := map[string]bool{}
	for queue := range s.shares {
		borrowers[queue] = s.borrowed(tx, queue) > 0
	}
	plan, err := tx.PreemptGang(j.Gang, allocator.AnyPriority(),
		allocator.Protect(func(a allocator.Allocation) bool { return !borrowers[a.Key.Namespace] }))
	for _, victim := range plan.Victims {
		tx.Release(victim.Key, victim.UID)
	}
	for _, a := range plan.Placement.Allocations {
		err = errors.Join(err, tx.Commit(a))
	}
	return plan.Placement, plan.Victims, err
}

func (s *scheduler) wouldBorrow(e *allocator.Engine, j *job) bool {
	return s.borrowed(e, j.queue)+int64(len(j.Members))*cardsPerNode > 0
}

// borrowed is the cards that the queue holds beyond its share. Each is granted whole, and so takes one slot.
func (s *scheduler) borrowed(e *allocator.Engine, queue string) int64 {
	cards := -s.shares[queue]
	for _, use := range e.Quotas() {
		if use.Namespace == queue {
			cards += use.Used.Slots
		}
	}
	return cards
}

// fitsAt reports whether the job fits once those that end by then have gone. It takes its trial back.
func (s *scheduler) fitsAt(e *allocator.Engine, j *job, minute int) (fits bool) {
	_ = e.Transact(func(tx *allocator.Engine) error {
		for _, other := range s.running {
			if other.ends <= minute {
				other.release(tx)
			}
		}
		_, err := tx.AllocateGang(j.Gang)
		fits = err == nil
		return errTakeBack
	})
	return fits
}

// earliest is when the job will fit, if it ever will.
func (s *scheduler) earliest(j *job) (minute int, ever bool) {
	for _, other := range s.running {
		if s.fitsAt(s.engine, j, other.ends) {
			return other.ends, true
		}
	}
	return 0, false
}

// started keeps the running jobs in the order of their ends, and queues the victims again.
func (s *scheduler) started(j *job, placed allocator.GangPlacement, victims []allocator.Allocation) {
	s.waiting = slices.DeleteFunc(s.waiting, func(other *job) bool { return other == j })
	s.running = slices.DeleteFunc(s.running, func(other *job) bool {
		evicted := slices.ContainsFunc(victims, func(v allocator.Allocation) bool { return v.Key == other.Members[0].Key })
		if evicted {
			fmt.Printf("%d: %s is reclaimed\n", s.now, other.Name)
			s.waiting = append(s.waiting, other)
		}
		return evicted
	})
	j.ends, s.running = s.now+j.minutes, append(s.running, j)
	slices.SortStableFunc(s.running, func(a, b *job) int { return a.ends - b.ends })
	var nodes []string
	for _, a := range placed.Allocations {
		nodes = append(nodes, a.Node.Name)
	}
	fmt.Printf("%d: %s starts on %v\n", s.now, j.Name, nodes)
}

// advance ends the jobs whose time is up.
func (s *scheduler) advance(minute int) {
	for s.now = minute; len(s.running) > 0 && s.running[0].ends <= minute; s.running = s.running[1:] {
		s.running[0].release(s.engine)
	}
}

func (j *job) release(e *allocator.Engine) {
	for _, member := range j.Members {
		e.Release(member.Key, member.UID)
	}
}
