//go:build e2e && linux

package e2e

import "testing"

// underPlugin says which front end a new replica runs. The tests run one at a time.
var underPlugin bool

func usePlugin(tb testing.TB) {
	tb.Helper()
	underPlugin = true
	tb.Cleanup(func() { underPlugin = false })
}

// suite is what both front ends must do alike. The other tests make the extender's calls themselves, or need the plugin.
var suite = []struct {
	name string
	run  func(*testing.T)
}{
	{"Burst", testBurst},
	{"BurstWhileItIsKilled", testBurstWhileItIsKilled},
	{"BurstWhileTheAPIServerIsAway", testBurstWhileTheAPIServerIsAway},
	{"BurstWhileTheLeaderChanges", testBurstWhileTheLeaderChanges},
	{"BurstOfPodsWithSeveralContainers", testBurstOfPodsWithSeveralContainers},
	{"RoomIsHeldAndReused", testRoomIsHeldAndReused},
	{"RefusedPodIsRetriedWhenRoomAppears", testRefusedPodIsRetriedWhenRoomAppears},
	{"UrgentPodCausesNoStorm", testUrgentPodCausesNoStorm},
	{"Admission", testAdmission},
	{"SampleCluster", testSampleCluster},
	{"EachVendor", testEachVendor},
	{"OneNodeOf300", testOneNodeOf300},
	{"EveryMakerOnOneCluster", testEveryMakerOnOneCluster},
	{"ACardFromTheConfigurationAlone", testACardFromTheConfigurationAlone},
	{"TheCommandAgrees", testTheCommandAgrees},
	{"RefusedWritesAreRetried", testRefusedWritesAreRetried},
	{"LostReplyAndRestart", testLostReplyAndRestart},
	{"LocksThatOthersLeft", testLocksThatOthersLeft},
}

func TestExtender(t *testing.T) {
	for _, test := range suite {
		t.Run(test.name, test.run)
	}
}

func TestPlugin(t *testing.T) {
	usePlugin(t)
	for _, test := range suite {
		t.Run(test.name, test.run)
	}
}
