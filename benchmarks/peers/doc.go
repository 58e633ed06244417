// Package peers times accelfit beside Kubernetes DRA's structured allocator and NVIDIA's go-gpuallocator.
// It is a module of its own, so that the library depends on neither.
package peers
