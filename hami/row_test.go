package hami

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/vendors/generic"
)

// acme is the row of a made-up maker with no rules of its own.
func acme() maker {
	return maker{section: "acme", backend: generic.New(generic.ByAmount, "Acme"), kinds: []cardKind{{
		Names: Names{
			Kind: "Acme", Count: "acme.example/card", Memory: "acme.example/memory", MemoryFactor: 256,
			Allocated: allocatedKey("acme"), ToAllocate: toAllocateKey("acme"), Register: "hami.io/node-acme-register", Handshake: none,
		},
		lock: takesLock, format: plain{}, runtimeClass: "acme",
	}}}
}

func TestOneRowServesAMaker(t *testing.T) {
	file := fileSections{map[string]json.RawMessage{"acme": []byte(`{"resourceMemoryName": "acme.example/mem"}`)}, json.Unmarshal}
	codec, err := newCodec(append(slices.Clone(makers), acme()), DefaultConfig(), file)
	require.NoError(t, err)
	served, _ := codec.Resources()
	assert.Subset(t, served, []string{"acme.example/card", "acme.example/mem"})

	pod := Pod{Key: allocator.Key{Name: "train"}, Containers: []Container{
		{Name: "main", Limits: map[string]string{"acme.example/card": "1", "acme.example/mem": "3"}}}}
	admission, err := Webhook{Codec: codec, SchedulerName: "ours"}.Admit(pod)
	require.NoError(t, err)
	assert.Equal(t, []string{"ours", "acme"}, []string{admission.SchedulerName, admission.RuntimeClass})

	node := Node{Key: allocator.Key{Name: "n"}, Annotations: map[string]string{"hami.io/node-acme-register": "A-0,4,1000,100,Acme 1,0,true:"}}
	cluster, err := NewCluster(codec)
	require.NoError(t, err)
	require.NoError(t, cluster.SetNode(node))
	request, err := codec.Request(pod)
	require.NoError(t, err)
	assert.True(t, codec.NeedsLock(request))
	placed, err := cluster.Engine().Plan(request)
	require.NoError(t, err)
	pod.Annotations, err = codec.Annotations(placed, node, time.Unix(1, 0))
	require.NoError(t, err)
	assert.Equal(t, "A-0,Acme,768,0:;", pod.Annotations["hami.io/acme-devices-to-allocate"])

	pod.NodeName = "n"
	require.NoError(t, cluster.SetPod(pod))
	use, _ := cluster.Engine().Node(node.Key)
	assert.EqualValues(t, 768, use.Cards[0].Used.MemoryMiB)

	node.Allocatable = map[string]string{"acme.example/card": "0"}
	assert.Len(t, codec.Stopped(node), 1)
}

func TestARowThatLeavesSomethingOutIsRefused(t *testing.T) {
	for _, tt := range []struct {
		want  string
		spoil func(*maker)
	}{
		{"has no section", func(m *maker) { m.section = "" }},
		{"has neither kinds nor settings", func(m *maker) { m.kinds, m.backend = nil, nil }},
		{"needs a backend for its kinds", func(m *maker) { m.backend = nil }},
		{"has no Kind", func(m *maker) { m.kinds[0].Kind = "" }},
		{"has no backend", func(m *maker) { m.kinds[0].Kind = "Other" }},
		{`acme.resourceCountName is "a b"`, func(m *maker) { m.kinds[0].Count = "a b" }},
		{"has no format", func(m *maker) { m.kinds[0].format = nil }},
		{"has no lock", func(m *maker) { m.kinds[0].lock = 0 }},
		{"has no Allocated", func(m *maker) { m.kinds[0].Allocated = "" }},
		{"has no ToAllocate", func(m *maker) { m.kinds[0].ToAllocate = "" }},
		{"has no Register", func(m *maker) { m.kinds[0].Register = "" }},
		{"has no Register", func(m *maker) { m.kinds[0].Register = none }},
		{"has no Handshake", func(m *maker) { m.kinds[0].Handshake = "" }},
	} {
		row := acme()
		tt.spoil(&row)
		_, err := newCodec([]maker{row}, Config{}, fileSections{})
		require.ErrorContains(t, err, tt.want)
	}
}
