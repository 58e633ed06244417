package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKindThatNoNodeHasIsHeldAgainstItsMakersOthers(t *testing.T) {
	npu := doc{kind: "Node", name: "npu", annotations: `hami.io/node-register-Ascend910B3: "N,4,65536,20,Ascend910B3,0,true:"`}
	output, _ := explainJSON(t, cluster(npu, doc{kind: "Pod", name: "p", spec: containers("huawei.com/Ascend910B: 1")}), "")
	require.Len(t, output.Warnings, 1)
	assert.Contains(t, output.Warnings[0], "Did you mean huawei.com/Ascend910B3, which node npu offers?")
}

func TestAVolcanoClusterIsJudgedWithoutAWarning(t *testing.T) {
	input := cluster(doc{kind: "Node", name: "v", annotations: `volcano.sh/node-vgpu-register: "G,10,8192,RTX 3070,true,hami-core:"`},
		doc{kind: "Pod", name: "old", annotations: `volcano.sh/vgpu-ids-new: "G,NVIDIA,5000,0:", volcano.sh/vgpu-node: v`,
			spec: "nodeName: v, " + containers("volcano.sh/vgpu-number: 1"), status: "phase: Running"},
		doc{kind: "Pod", name: "fits", spec: "schedulerName: volcano, " + containers("volcano.sh/vgpu-memory: 3192")},
		doc{kind: "Pod", name: "large", spec: "schedulerName: volcano, " + containers("volcano.sh/vgpu-memory: 3193")})
	output, _ := explainJSON(t, input, "")
	assert.Empty(t, output.Warnings)
	fits := explainOne(t, input, "fits")
	assert.Equal(t, "v", fits.Node)
	assert.Empty(t, fits.Annotations)
	assert.Equal(t, "1/1 CardInsufficientMemory", explainOne(t, input, "large").Unfit["v"])
}

func TestTheExamplesCardNeedsOnlyItsConfiguration(t *testing.T) {
	const example = "../../examples/custom-backend/"
	got := explainOne(t, contents(t, example+"cluster.yaml"), "--device-config-file "+example+"device-config.yaml")
	assert.Equal(t, "slab-0,Slab,6000,30:;", got.Annotations["hami.io/Slab-devices-to-allocate"])
}

func TestAResourceThatNoNodeOffersNeverFits(t *testing.T) {
	input := cluster(node("a").with(doc{status: "allocatable: {cpu: 1, pods: 9}"}), doc{kind: "Pod", name: "p", spec: containers("nvidia.com/mig-3g.20gb: 1")})
	assert.EqualValues(t, "never", explainOne(t, input, "").Verdict)
}

func TestWhyKnowsMetaXsWordForAnUnhealthyCard(t *testing.T) {
	got := accelfit(`NodeUnfitPod pod="default/p" node="n" reason="1/1 CardUnhealthy"`, "why")
	assert.Contains(t, got.prose(), "The card is reported unhealthy")
}
