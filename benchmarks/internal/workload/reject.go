package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// oversized needs 8 nearly idle cards. The others fall short of memory or of cores.
func oversized(random *rand.Rand) allocator.Demand {
	return allocator.Demand{Kind: nvidia.Kind, Count: cardsPerNode, MemoryMiB: 74000 + random.Int64N(3000), Cores: 99}
}

// reject asks for what fits nowhere, and reads the report.
func reject(read func(allocator.Report, allocator.Key) error) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, nodes int) (Call, error) {
		random, keys := rand.New(rand.NewPCG(5, 6)), nodeKeys(nodes)
		return func() error {
			_, err := engine.Allocate(request("big", oversized(random)))
			var unfit *allocator.UnfitError
			if !errors.As(err, &unfit) {
				return errors.Join(errors.New("an oversized request was not refused as unfit"), err)
			}
			return read(unfit.Report, oneOf(random, keys...))
		}, nil
	}
}

func readOneTally(report allocator.Report, node allocator.Key) error {
	if report.Reason(node) == "" {
		return fmt.Errorf("node %s has no reason", node)
	}
	return nil
}

func readEveryTally(report allocator.Report, _ allocator.Key) error {
	for result := range report.Nodes() {
		if result.Tally.Total != cardsPerNode {
			return fmt.Errorf("node %s has the tally %q", result.Node, result.Tally)
		}
	}
	return nil
}
