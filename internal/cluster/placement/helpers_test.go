package placement

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/cluster/snapshot"
	"github.com/accelfit/accelfit/internal/input/dump"
	"github.com/accelfit/accelfit/internal/testkit/testseed"
)

func TestMain(m *testing.M) { testseed.Main(m) }

// object is a YAML document whose sections hold members in flow style.
func object(kind, metadata, spec, status string) string {
	return fmt.Sprintf("---\nkind: %s\nmetadata: {%s}\nspec: {%s}\nstatus: {%s}\n", kind, metadata, spec, status)
}

// node has one card of 10 slots and 10000 MiB, and the labels host and, unless it is empty, zone.
func node(name, zone, allocatable string) string {
	if zone != "" {
		zone = "zone: " + zone
	}
	return object("Node", fmt.Sprintf("name: %s, labels: {host: %[1]s, %s}, annotations: {hami.io/node-nvidia-register: 'GPU-%[1]s,10,10000,100,T4,0,true:'}", name, zone),
		"", "allocatable: {"+allocatable+"}")
}

// manifest is the new pod p.
func manifest(metadata, spec string) string { return object("Pod", "name: p, "+metadata, spec, "") }

func running(name, node, metadata, spec string) string {
	return object("Pod", "name: "+name+", uid: u, "+metadata, "nodeName: "+node+", "+spec, "")
}

func limits(amounts string) string {
	return "containers: [{name: main, resources: {limits: {" + amounts + "}}}], "
}

func ports(list string) string { return "containers: [{name: main, ports: [" + list + "]}], " }

func term(key, labels, more string) string {
	return "{topologyKey: " + key + ", labelSelector: {matchLabels: {" + labels + "}}, " + more + "}"
}

func required(kind string, terms ...string) string {
	return kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [" + strings.Join(terms, ", ") + "]}, "
}

func seeks(terms ...string) string { return "affinity: {" + required("podAffinity", terms...) + "}, " }

func shuns(terms ...string) string {
	return "affinity: {" + required("podAntiAffinity", terms...) + "}, "
}

var defaultCodec = sync.OnceValues(func() (*hami.Codec, error) { return hami.NewCodec(hami.DefaultConfig()) })

func load(t require.TestingT, input string) *State {
	var d dump.Dump
	require.NoError(t, d.Read("input", strings.NewReader(input)))
	codec, err := defaultCodec()
	require.NoError(t, err)
	s, err := snapshot.Load(&d, codec)
	require.NoError(t, err)
	return New(s, "hami-scheduler")
}

// last returns the last pod or workload of that name.
func (s *State) last(name string) *dump.Pod {
	for i, p := range slices.Backward(s.snapshot.Pods) {
		if p.Key.Name == name {
			return &s.snapshot.Pods[i]
		}
	}
	panic("no pod " + name)
}

func (s *State) must(t require.TestingT, name string) *Candidate {
	c, err := s.Candidate(s.last(name))
	require.NoError(t, err)
	return c
}

// refusals has an entry for each node.
func (c *Candidate) refusals() (all []Refusal) {
	for _, n := range c.state.snapshot.Nodes {
		refusal, _ := c.Refusal(n)
		all = append(all, refusal)
	}
	return all
}

// open joins the names of the nodes that the pod may join.
func (c *Candidate) open() (names string) {
	for _, n := range c.state.snapshot.Nodes {
		if c.Allows(n.Key) {
			names += n.Key.Name
		}
	}
	return names
}
