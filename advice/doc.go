// Package advice finds the smallest changes that make a refused request fit.
//
// [Find] returns a [Verdict], which tells "not now" from "never", and [Advice] of three sorts:
//
//   - a [Change] to the request: less memory, fewer cores or cards, a smaller profile, a constraint dropped;
//   - a [ClusterChange]: a card uncordoned or repaired, more slots, a higher quota;
//   - each [Victim] that would have to end, or move.
//
// It combines them where no one change will do, and ranks the advice by how little it disturbs.
//
// # What you can rely on
//
// Each piece was applied to a clone of the engine and planned there, and it carries that plan.
// Unless the result is Incomplete, amounts are exact: one unit more than a lowered amount does not fit, nor one less than a raised one.
// The same state and request give the same result, and the engine that you pass is not changed.
// No node is named that the workload cannot see. Other namespaces' workloads are, except by [Advice.Redacted].
package advice
