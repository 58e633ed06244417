// Package hami translates between HAMi's annotations and resource names and the types of package allocator.
//
// It works on plain maps, so it needs no Kubernetes module. A [Codec] translates one object at a time.
// A [Cluster] keeps an engine in step with objects as they come and go, in any order.
// [Webhook] has the rules of admission, and [Lock] those of the node lock.
package hami
