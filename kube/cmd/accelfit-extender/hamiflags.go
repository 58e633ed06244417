package main

import (
	"flag"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
)

// idleFlags are HAMi's flags that change nothing here. They are taken so that its Deployment runs as it is.
var idleFlags = []struct {
	why             string
	switches, texts string
}{
	{why: "no profiles are served", switches: "profiling"},
	{why: "only the present names of the metrics are reported", switches: "legacy-metrics"},
	{why: "the device configuration decides", switches: "enable-ascend enable-iluvatar sgpu-topology-aware", texts: `
		cambricon-mlu-name cambricon-mlu-memory cambricon-mlu-cores dcu-name dcu-memory dcu-cores
		enflame-gcu-resource-name enflame-drs-gcu-resource-name enflame-gcu-memory-resource-name enflame-gcu-core-resource-name
		enflame-vgcu-resource-name enflame-vgcu-legacy-resource-name enflame-vgcu-percentage-resource-name
		kunlun-name kunlun-vcount kunlun-vmemory metax-name metax-vcount metax-vcore metax-vmemory mthreads-name mthreads-memory mthreads-cores`},
}

// acceptHAMisFlags adds the idle flags and the rest of klog's, and leaves them out of the help.
func acceptHAMisFlags(set *pflag.FlagSet, logging *flag.FlagSet) {
	extra := pflag.NewFlagSet(name, pflag.ContinueOnError)
	extra.AddGoFlagSet(logging)
	for _, idle := range idleFlags {
		for flag := range strings.FieldsSeq(idle.switches) {
			extra.Bool(flag, false, "")
		}
		for flag := range strings.FieldsSeq(idle.texts) {
			extra.String(flag, "", "")
		}
	}
	extra.VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	set.AddFlagSet(extra)
}

func reportIdleFlags(set *pflag.FlagSet) {
	for _, idle := range idleFlags {
		for _, flag := range slices.Concat(strings.Fields(idle.switches), strings.Fields(idle.texts)) {
			if set.Changed(flag) {
				klog.Warningf("--%s has no effect: %s", flag, idle.why)
			}
		}
	}
}
