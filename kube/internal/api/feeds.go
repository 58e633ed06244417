package api

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// Nodes feeds an informer.
func (c *Client) Nodes() *cache.ListWatch { return feed(c.feeds.Nodes(), "") }

// Quotas feeds an informer.
func (c *Client) Quotas() *cache.ListWatch {
	return feed(c.feeds.ResourceQuotas(metav1.NamespaceAll), "")
}

// Pods feeds an informer. A pod that finishes looks deleted.
func (c *Client) Pods() *cache.ListWatch {
	return feed(c.feeds.Pods(metav1.NamespaceAll), "status.phase!=Succeeded,status.phase!=Failed")
}

// EachPod lists the unfinished pods, with every write made before the call. An informer's list may be a stale cache's.
func (c *Client) EachPod(ctx context.Context, do func(*corev1.Pod)) error {
	return pager.New(c.Pods().ListWithContext).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		do(item.(*corev1.Pod))
		return nil
	})
}

type resource[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func feed[List runtime.Object](r resource[List], fieldSelector string) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = fieldSelector
			return r.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = fieldSelector
			return r.Watch(ctx, options)
		},
	}
}
