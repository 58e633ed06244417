package workload

import (
	"math/rand/v2"
	"strconv"

	"github.com/accelfit/accelfit/allocator"
)

type running struct {
	name   string
	memory int64
}

// churner holds a cluster at three quarters of its memory.
type churner struct {
	engine  *allocator.Engine
	random  *rand.Rand
	running []running
	// excess is the memory in use above the mark.
	excess  int64
	started int
}

// churn ends random workloads until the cluster is under the mark, then starts a random one.
func churn(engine *allocator.Engine, nodes int) (Call, error) {
	c := &churner{engine: engine, random: rand.New(rand.NewPCG(3, 4))}
	c.excess = -int64(nodes) * cardsPerNode * cardMiB * 3 / 4
	for a := range engine.Allocations() {
		c.record(a)
	}
	for c.excess < 0 {
		if err := c.start(); err != nil {
			return nil, err
		}
	}
	return func() error {
		for c.excess >= 0 {
			c.end()
		}
		return c.start()
	}, nil
}

func (c *churner) record(a allocator.Allocation) {
	memory := int64(len(a.Grants)) * a.Grants[0].Resources.MemoryMiB
	c.running, c.excess = append(c.running, running{a.Key.Name, memory}), c.excess+memory
}

func (c *churner) start() error {
	c.started++
	a, err := c.engine.Allocate(request("new-"+strconv.Itoa(c.started), mixed(c.random)))
	if err == nil {
		c.record(a)
	}
	return err
}

func (c *churner) end() {
	at, last := c.random.IntN(len(c.running)), len(c.running)-1
	ended := c.running[at]
	c.engine.Release(allocator.Key{Name: ended.name}, ended.name)
	c.running[at] = c.running[last]
	c.running, c.excess = c.running[:last], c.excess-ended.memory
}

func idle(*allocator.Engine, int) (Call, error) { return func() error { return nil }, nil }

// afterClone clones before each call, so that the call pays for whatever copying the clone put off.
func afterClone(prepare func(*allocator.Engine, int) (Call, error)) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, nodes int) (Call, error) {
		call, err := prepare(engine, nodes)
		return func() error {
			engine.Clone()
			return call()
		}, err
	}
}
