// Package plugin is accelfit as a plugin of kube-scheduler, for those who build their own:
//
//	command := app.NewSchedulerCommand(app.WithPlugin(plugin.Name, plugin.New))
//
// It places pods on shared cards, starts the members of a PodGroup together, and preempts for cards.
// Enable it in one profile, under multiPoint, postFilter and bind. docs/plugin.md has that configuration,
// the plugin's arguments, and the lines that a go.mod needs.
package plugin

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/accelfit/accelfit/kube/internal/settings"
	"github.com/accelfit/accelfit/kube/plugin/internal/frontend"
)

// Name is the plugin's name in kube-scheduler's configuration.
const Name = frontend.Name

// New is the plugin's factory. It fails for a second profile of one process, since each would give the same cards away.
func New(ctx context.Context, args runtime.Object, handle framework.Handle) (framework.Plugin, error) {
	return frontend.New(ctx, args, handle, settings.Default(), nil)
}
