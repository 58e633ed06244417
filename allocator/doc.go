// Package allocator decides which cards on which node a workload gets, keeps the
// ledger of who holds what, and says why when nothing fits.
//
// Make an [Engine] with the backends of your hardware, describe the cluster with
// [Engine.SetNode] and [Engine.Restore], then call [Engine.Allocate] for each workload.
// A request that fits nowhere returns an [*UnfitError], whose [Report] has each node's reason.
// A malformed one returns an error that matches [ErrInvalid].
//
// # The caller's duties
//
// The engine has no clock, goroutine or I/O, so it learns of the world only from you:
//
//   - Call [Engine.Release] when a workload ends. Nothing expires by itself.
//   - After a restart, call [Engine.Restore] for everything that runs before you allocate.
//   - Apply your own node rules, such as taints, and pass the nodes that remain to [OnlyNodes].
//
// # What you can rely on
//
// An Engine is safe for concurrent use. The same state and request give the same answer, whatever
// order the state was built in: ties go to the lower key, then to the lower card index.
// Values are copied on the way in and out, except [Device.Spec], which must not be changed.
// A workload sees the nodes of its own namespace and of "default", and is never told of others.
package allocator
