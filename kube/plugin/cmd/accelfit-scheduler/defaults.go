package main

import (
	"cmp"
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	stock "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"

	"github.com/accelfit/accelfit/kube/plugin/internal/frontend"
)

// setDefaults puts ours before kube-scheduler's own, so that they hold with a configuration file and without one.
func (c *command) setDefaults() {
	scheme.Scheme.AddTypeDefaultingFunc(&configv1.KubeSchedulerConfiguration{}, func(object any) {
		config := object.(*configv1.KubeSchedulerConfiguration)
		c.fillIn(config)
		stock.SetObjectDefaults_KubeSchedulerConfiguration(config)
	})
}

// fillIn makes the first profile ours.
func (c *command) fillIn(config *configv1.KubeSchedulerConfiguration) {
	if len(config.Profiles) == 0 {
		config.Profiles = make([]configv1.KubeSchedulerProfile, 1)
	}
	profile := &config.Profiles[0]
	if profile.SchedulerName == nil || c.kube.Flags.FlagSet("accelfit").Changed("scheduler-name") {
		profile.SchedulerName = &c.serving.Webhook.SchedulerName
	}
	profile.Plugins = cmp.Or(profile.Plugins, &configv1.Plugins{})
	for _, set := range []*configv1.PluginSet{&profile.Plugins.MultiPoint, &profile.Plugins.PostFilter, &profile.Plugins.Bind} {
		if !slices.ContainsFunc(set.Enabled, func(p configv1.Plugin) bool { return p.Name == frontend.Name }) {
			set.Enabled = append(set.Enabled, configv1.Plugin{Name: frontend.Name})
		}
	}
	// The stock lease is the cluster's own scheduler's, and the stock rate is used up by one burst.
	config.LeaderElection.ResourceName = cmp.Or(config.LeaderElection.ResourceName, *profile.SchedulerName)
	config.ClientConnection.QPS, config.ClientConnection.Burst = cmp.Or(config.ClientConnection.QPS, 500), cmp.Or(config.ClientConnection.Burst, 1000)
}
