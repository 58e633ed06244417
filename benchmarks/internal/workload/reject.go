package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/reason"
	"github.com/accelfit/accelfit/vendors/nvidia"
)

// oversized needs 8 nearly idle cards. The others fall short of memory or of cores.
func oversized(random *rand.Rand) allocator.Demand {
	return allocator.Demand{Kind: nvidia.Kind, Count: cardsPerNode, MemoryMiB: 74000 + random.Int64N(3000), Cores: 99}
}

// reject asks for what fits nowhere, and reads the report.
func reject(read func(*allocator.UnfitError, allocator.Key) error) func(*allocator.Engine, int) (Call, error) {
	return func(engine *allocator.Engine, nodes int) (Call, error) {
		random, keys := rand.New(rand.NewPCG(5, 6)), nodeKeys(nodes)
		return func() error {
			_, err := engine.Allocate(request("big", oversized(random)))
			var unfit *allocator.UnfitError
			if !errors.As(err, &unfit) {
				return errors.Join(errors.New("an oversized request was not refused as unfit"), err)
			}
			return read(unfit, oneOf(random, keys...))
		}, nil
	}
}

func readOneTally(unfit *allocator.UnfitError, node allocator.Key) error {
	if unfit.Report.Reason(node) == "" {
		return fmt.Errorf("node %s has no reason", node)
	}
	return nil
}

func wordError(unfit *allocator.UnfitError, _ allocator.Key) error {
	if text := unfit.Error(); !strings.Contains(text, string(reason.CardInsufficientMemory)) {
		return fmt.Errorf("the error is %q", text)
	}
	return nil
}

func listEvents(unfit *allocator.UnfitError, _ allocator.Key) error {
	if len(unfit.Report.Events()) == 0 {
		return errors.New("a refusal has no events")
	}
	return nil
}
