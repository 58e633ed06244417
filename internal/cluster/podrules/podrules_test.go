package podrules

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/accelfit/accelfit/hami"
)

func TestInitEnded(t *testing.T) {
	inits := []hami.Container{{Name: "proxy", Sidecar: true}, {Name: "fetch"}, {Name: "unpack"}}
	assert.True(t, InitEnded(inits, map[string]int32{"fetch": 0, "unpack": 0}), "a sidecar never ends")
	assert.False(t, InitEnded(inits, map[string]int32{"fetch": 0, "proxy": 0}), "one still runs")
	assert.False(t, InitEnded(inits, map[string]int32{"fetch": 0, "unpack": 1}), "one that failed is started again")
	assert.False(t, InitEnded(inits[:1], nil), "there is none to end")
}
