package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/allocator/backendtest"
)

func Example() {
	main()
	// Output:
	// worker-0 gets GPU-1
	// worker-0 gets GPU-2
	// worker-0 gets mlx5_1
	// worker-0 gets mlx5_2
	// request default/worker-1: no available node, 1 nodes do not meet: AlignmentNotFit on 1
	// worker-2 gets GPU-0
	// worker-2 gets GPU-3
	// worker-2 gets mlx5_3
	// worker-2 gets mlx5_1
}

func TestBackend(t *testing.T) {
	require.NoError(t, backendtest.Check(rdma{}, slices.DeleteFunc(devices(), func(d allocator.Device) bool { return d.Kind != "RDMA" })))
}
