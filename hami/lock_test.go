package hami_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
)

func TestParseLock(t *testing.T) {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]allocator.Key{
		"2026-01-02T12:00:00Z,team-a,train.0":      {Namespace: "team-a", Name: "train.0"},
		"2026-01-02T20:00:00+08:00,team-a,train-0": {Namespace: "team-a", Name: "train-0"},
		"2026-01-02T12:00:00Z":                     {},
	} {
		lock, ok := hami.ParseLock(text)
		assert.True(t, ok && lock.Taken.Equal(noon), text)
		assert.Equal(t, want, lock.Pod, text)
		assert.Equal(t, text, lock.String())
	}
	const at = "2026-01-02T12:00:00Z"
	for _, text := range []string{"", "noon,a,b", at + ",a", at + ",,b", at + ",a,b,c", at + ",a,../b", at + ",a,.."} {
		_, ok := hami.ParseLock(text)
		assert.False(t, ok, text)
	}
}

func TestALockExpiresOnEitherSideOfItsTime(t *testing.T) {
	for age, want := range map[time.Duration]bool{time.Minute: false, time.Minute + 1: true, -time.Minute: false, -time.Minute - 1: true} {
		assert.Equal(t, want, hami.Lock{Taken: now.Add(-age)}.Expired(now, time.Minute), age)
	}
}

func TestNeedsLock(t *testing.T) {
	for _, tt := range []struct {
		limits text
		want   bool
	}{
		{text{gpu: "1"}, true}, {text{npu: "1"}, true}, {text{gpu: "1", gcu: "1"}, true},
		{text{gcu: "1"}, false}, {text{drs: "1"}, false}, {nil, false},
	} {
		r, err := codec.Request(podWith(tt.limits, nil))
		require.NoError(t, err)
		assert.Equal(t, tt.want, codec.NeedsLock(r), tt.limits)
	}
}

func FuzzParseLock(f *testing.F) {
	f.Add("2026-01-02T12:00:00Z,team-a,train-0")
	f.Add("2026-01-02T12:00:00.5+08:00")
	f.Fuzz(func(t *testing.T, text string) {
		lock, ok := hami.ParseLock(text)
		if !ok {
			return
		}
		again, ok := hami.ParseLock(lock.String())
		require.True(t, ok)
		assert.Equal(t, lock.Pod, again.Pod)
		assert.Equal(t, lock.Taken.Unix(), again.Taken.Unix())
	})
}

func TestOutlastsLock(t *testing.T) {
	const one, two, second = "a,K,1,0:;;", "a,K,1,0:;b,K,1,0:;", ";b,K,1,0:;"
	for name, tt := range map[string]struct {
		gpus, npus       [2]string // granted, and yet to be allocated
		phase, bindPhase string
		want             bool
	}{
		"a plugin that keeps the lock to the end": {gpus: [2]string{two, second}},
		"one container":                            {npus: [2]string{one, one}},
		"two, for a plugin that does not":          {npus: [2]string{two, two}, want: true},
		"after the first, with success announced":  {npus: [2]string{two, second}, phase: "Pending", bindPhase: "success", want: true},
		"after the last":                           {npus: [2]string{two, ";;"}},
		"after a failure":                          {npus: [2]string{two, second}, bindPhase: "failed"},
		"once it runs":                             {npus: [2]string{two, second}, phase: "Running"},
		"two plugins, of which either may go last": {gpus: [2]string{one, one}, npus: [2]string{one, ";;"}, want: true},
	} {
		pod := hami.Pod{Phase: tt.phase, Annotations: text{hami.BindPhaseKey: tt.bindPhase,
			"hami.io/vgpu-devices-allocated": tt.gpus[0], "hami.io/vgpu-devices-to-allocate": tt.gpus[1],
			"hami.io/Ascend910B3-devices-allocated": tt.npus[0], "hami.io/Ascend910B3-devices-to-allocate": tt.npus[1]}}
		assert.Equal(t, tt.want, codec.OutlastsLock(pod), name)
	}
}
