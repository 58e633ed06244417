package binder

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/allocator"
)

// The rest of this package is about the API server's behaviour, and is tested against a real one in ../../e2e.

func TestParseLock(t *testing.T) {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]allocator.Key{
		"2026-01-02T12:00:00Z,team-a,train.0":      {Namespace: "team-a", Name: "train.0"},
		"2026-01-02T20:00:00+08:00,team-a,train-0": {Namespace: "team-a", Name: "train-0"},
		"2026-01-02T12:00:00Z":                     {},
	} {
		lock, ok := parseLock(text)
		assert.True(t, ok && lock.taken.Equal(noon), text)
		assert.Equal(t, want, lock.pod, text)
	}
	for _, text := range []string{"", "noon,a,b", "2026-01-02T12:00:00Z,a", "2026-01-02T12:00:00Z,,b", "2026-01-02T12:00:00Z,a,b,c", "2026-01-02T12:00:00Z,a,../b"} {
		_, ok := parseLock(text)
		assert.False(t, ok, text)
	}
}

func FuzzParseLock(f *testing.F) {
	f.Add("2026-01-02T12:00:00Z,team-a,train-0")
	f.Add("2026-01-02T12:00:00.5+08:00")
	f.Fuzz(func(t *testing.T, text string) {
		lock, ok := parseLock(text)
		if !ok || lock.pod.Name == "" {
			return
		}
		again, ok := parseLock(lock.String())
		require.True(t, ok)
		assert.Equal(t, lock.pod, again.pod)
		assert.Equal(t, lock.taken.Unix(), again.taken.Unix())
	})
}
