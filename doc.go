// Package accelfit is an allocation engine for shared GPUs and NPUs. It picks the node and
// the cards, keeps the ledger, and says exactly why nothing fits and what would.
//
// The code is in these packages, which import only the standard library and golang.org/x/exp:
//
//   - [github.com/accelfit/accelfit/allocator] is the engine. Start there.
//   - [github.com/accelfit/accelfit/vendors] has the backends: those of 13 makers, and one for plain cards.
//   - [github.com/accelfit/accelfit/advice] finds the smallest changes that make a request fit.
//   - [github.com/accelfit/accelfit/defrag] plans the fewest moves that drain nodes or make room.
//   - [github.com/accelfit/accelfit/reason] has the codes and the text of a refusal.
//   - [github.com/accelfit/accelfit/topology] has link matrices and slice placements.
//   - [github.com/accelfit/accelfit/hami] reads and writes HAMi's annotations.
//
// The command is in cmd/accelfit. The Kubernetes extender and the kube-scheduler plugin are modules of their own, under kube.
package accelfit
