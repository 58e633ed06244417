package simulate

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

const podHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n"

func TestReadsCSVAsSpreadsheetsSaveIt(t *testing.T) {
	want := []Pod{{"a", 64000, 1024, 1, 500, []string{"T4", "V100"}, unknown, unknown}, {"b", 1000, 0, 0, 0, nil, unknown, unknown}}
	for name, text := range map[string]string{
		"plain":                   podHeader + "a,64000,1024,1,500,T4|V100\nb,1000,0,0,0,\n",
		"BOM, CRLF and no end":    "\ufeff" + strings.ReplaceAll(podHeader+"a,64000,1024,1,500,T4|V100\nb,1000,0,0,0", "\n", "\r\n"),
		"semicolons and decimals": "sep=;\nname;cpu_milli;memory_mib;num_gpu;gpu_milli;gpu_spec\na;64000,0;1.024,00;1;500;T4|V100\nb;1 000;0;0;;\n",
		"in a fence":              "```csv\n" + podHeader + "a,64000,1024,1,500,T4|V100\nb,1000,0,0,0,\n```\n",
		"tabs":                    strings.ReplaceAll(podHeader+"a,6.4E+04,1024.0,1,500,T4 | V100\nb,1000,0,0,0,\n", ",", "\t"),
		"title and blank rows":    "Pods of \"May\",,\n,,\n" + podHeader + "\na,\"64,000\",1024,1,500,T4|V100,,\n,,,,,\nb, 1000 ,0,0,0,\n",
		"other order and case":    "GPU Spec,Name,notes,CPU_MILLI,memory_mib,num_gpu,gpu_milli\nT4|V100,a,x,64000,1024,1,500\n,b,,1000,0,0,0\n",
	} {
		got, err := ReadPods(strings.NewReader(text), false)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestNamesABadRowByLineAndColumn(t *testing.T) {
	for text, want := range map[string]string{
		podHeader + "a,1,1,1,500\n\nb,1,1,1,1001": `line 4, column gpu_milli: "1001", want a whole number from 1 to 1000`,
		podHeader + "a,1.5,1,1,500":               `line 2, column cpu_milli: "1.5"`,
		podHeader + "a,-1,1,1,500":                `line 2, column cpu_milli: "-1"`,
		podHeader + "a,1,1,1,1.000":               "could mark thousands or decimals",
		podHeader + `a,"64.000,000",1,1,500`:      `column cpu_milli: "64.000,000", want a number with no separator`,
		podHeader + `a,"64,000,00",1,1,500`:       `column cpu_milli: "64,000,00", want a number with no separator`,
		podHeader + "a,1,1,0,500":                 "want 0, since num_gpu is 0",
		podHeader + "a,1,1":                       `line 2, column num_gpu: ""`,
		podHeader + "a,1,1,1,1\na,1,1,1,1":        "line 3, column name: \"a\", want a name other than that of line 2",
		podHeader + "a,64,000,1,1,500,T4":         "line 2 has 7 cells, want the header's 6",
		podHeader + "a,1\"0,1,1,500":              "line 2, character 4",
		podHeader:                                 "no pods",
		"name,cpu_milli,memory_mib,num_gpu\n":     "it lacks gpu_milli",
		"name," + podHeader:                       "the column name twice",
	} {
		_, err := ReadPods(strings.NewReader(text), false)
		require.ErrorContains(t, err, want)
	}
	_, err := ReadPods(strings.NewReader("name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time\na,1,1,1,1,9,8"), true)
	require.ErrorContains(t, err, `line 2, column deletion_time: "8", want a whole number from 9`)
	_, err = ReadNodes(strings.NewReader("sn,cpu_milli,memory_mib,gpu\nn,0,1,1"))
	require.ErrorContains(t, err, "line 2, column cpu_milli")
}

func replay(t *testing.T, trace Trace, s Schedule, policy allocator.NodePolicy) Result {
	t.Helper()
	r, err := Replay(trace, s, policy, func(int) {})
	require.NoError(t, err)
	return r
}

func TestPlacementsAndFigures(t *testing.T) {
	trace := Trace{[]Node{{"n", "V100M16", 8000, 1024, 2}}, []Pod{
		{Name: "exact model", Cards: 1, Milli: 100, Models: []string{"V100"}},
		{Name: "two", Cards: 2, Milli: 600, Created: 1, Deleted: 5},
		{Name: "blink", Cards: 1, Milli: 400, Created: 2, Deleted: 2},
		{Name: "late, big", Cards: 1, Milli: 1000, Created: 5, Deleted: unknown},
		{Name: "cpu", MilliCPU: 8000, Created: 6, Deleted: unknown},
	}}
	r := replay(t, trace, InOrder(trace.Pods), allocator.BinpackNodes)
	var out bytes.Buffer
	require.NoError(t, r.WritePlacements(&out))
	assert.Equal(t, "name,node,cards\nexact model,,\ntwo,n,0|1\nblink,n,0\n\"late, big\",,\ncpu,n,\n", out.String())
	assert.InDeltaSlice(t, []float64{135, 80, 80}, []float64{r.Asked, *r.AtFull, r.AtEnd}, 1e-9)

	r = replay(t, trace, ByTimes(trace.Pods), allocator.BinpackNodes)
	assert.Equal(t, 1, r.Refused, "the big pod takes the room that is left at that moment")
	assert.InDeltaSlice(t, []float64{80, 50}, []float64{r.Peak, r.AtEnd}, 1e-9)
}

func TestLeastFragmentationIsOnlineAndBeatsBinpack(t *testing.T) {
	trace := Synthetic(1)
	whole := replay(t, trace, InOrder(trace.Pods), allocator.LeastFragmentation)
	half := replay(t, trace, InOrder(trace.Pods[:len(trace.Pods)/2]), allocator.LeastFragmentation)
	assert.Equal(t, whole.placements[:len(half.placements)], half.placements)
	assert.Nil(t, half.AtFull)
	assert.Greater(t, whole.AtEnd, replay(t, trace, InOrder(trace.Pods), allocator.BinpackNodes).AtEnd)

	churn, err := WithLifetimes(trace, 2, 100, 1)
	require.NoError(t, err)
	assert.Greater(t, replay(t, trace, churn, allocator.LeastFragmentation).Mean, replay(t, trace, churn, allocator.BinpackNodes).Mean)
}

func TestLifetimesHoldTheDemand(t *testing.T) {
	trace := Synthetic(2)
	s, err := WithLifetimes(trace, 2, 80, 7)
	require.NoError(t, err)
	var demand int64
	for i, e := range s.events {
		if e.leaves {
			demand -= s.pods[e.pod].demand()
			continue
		}
		demand += s.pods[e.pod].demand()
		if i >= s.warmUp {
			require.InDelta(t, trace.capacity()*80/100-4*wholeCard, demand, 4*wholeCard)
		}
	}
	_, err = WithLifetimes(trace, 1, 200, 7)
	require.ErrorContains(t, err, "no pod would leave")
}

func TestPlotHasEachPolicyInBothPanels(t *testing.T) {
	trace := Synthetic(1)
	var c Comparison
	for _, policy := range []allocator.NodePolicy{allocator.BinpackNodes, allocator.SpreadNodes} {
		c.Policies = append(c.Policies, replay(t, trace, InOrder(trace.Pods), policy))
	}
	var out bytes.Buffer
	require.NoError(t, c.WritePlot(&out))
	var svg struct {
		Curves []struct {
			Points string `xml:"points,attr"`
		} `xml:"svg>polyline"`
	}
	require.NoError(t, xml.Unmarshal(out.Bytes(), &svg))
	require.Len(t, svg.Curves, 4)
	for _, curve := range svg.Curves {
		assert.Regexp(t, `^([\d.]+,[\d.]+ ){50,}$`, curve.Points)
	}
}

// FuzzTrace expects whatever is read to replay without an error, and to plot without a NaN.
func FuzzTrace(f *testing.F) {
	f.Add("sn,cpu_milli,memory_mib,gpu,model\nn,8000,1024,2,T4\n", podHeader+"a,1000,\"1,024\",1,500,T4\n", false)
	f.Add("sn;cpu_milli;memory_mib;gpu\nn;1;1;1", "name;cpu_milli;memory_mib;num_gpu;gpu_milli;creation_time;deletion_time\na;0;0;0;;3;\n", true)
	f.Fuzz(func(t *testing.T, nodeText, podText string, times bool) {
		nodes, nodesErr := ReadNodes(strings.NewReader(nodeText))
		pods, podsErr := ReadPods(strings.NewReader(podText), times)
		if nodesErr != nil || podsErr != nil {
			return
		}
		r := replay(t, Trace{nodes, pods}, ByTimes(pods), allocator.LeastFragmentation)
		require.Equal(t, len(pods), r.Placed+r.Refused)
		var out bytes.Buffer
		require.NoError(t, Comparison{Policies: []Result{r}}.WritePlot(&out))
		require.NotRegexp(t, "NaN|Inf", out.String())
	})
}

func TestARowOfTotalsIsNoNodeAndNoPod(t *testing.T) {
	const nodes = "sn,cpu_milli,memory_mib,gpu,model\nn1,32000,1024,2,T4\nn2,32000,1024,2,T4\n"
	for _, row := range []string{"Total,64000,2048,4,", "Grand Total:,1,1,1,", "SUM,64000,2048,4,T4", "合计,64000,2048,4,", "Yhteensä,64000,2048,4,"} {
		_, err := ReadNodes(strings.NewReader(nodes + row))
		require.ErrorContains(t, err, "line 4, column sn", row)
		require.ErrorContains(t, err, "row of totals", row)
	}
	for _, row := range []string{"n3,64000,2048,4,T4", "total-1,1,1,1,"} {
		got, err := ReadNodes(strings.NewReader(nodes + row))
		require.NoError(t, err)
		assert.Len(t, got, 3)
	}
	_, err := ReadPods(strings.NewReader(podHeader+"a,1,1,1,500\nTotal,1,1,1,500"), false)
	require.ErrorContains(t, err, "row of totals")
}

func TestPlacementsStayTextInASpreadsheet(t *testing.T) {
	pods, err := ReadPods(strings.NewReader(podHeader+"=1+1,1,1,1,500\n@SUM(A1),1,1,1,500\n-a-1,1,1,1,500\na-1,1,1,1,500"), false)
	require.NoError(t, err)
	trace := Trace{[]Node{{"+n", "T4", 4, 4, 1}}, pods}
	var out strings.Builder
	require.NoError(t, replay(t, trace, InOrder(pods), allocator.BinpackNodes).WritePlacements(&out))
	assert.Equal(t, "name,node,cards\n'=1+1,'+n,0\n'@SUM(A1),'+n,0\n'-a-1,,\na-1,,\n", out.String())
}
