package podrules

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/accelfit/accelfit/allocator"
)

func TestGroupLevels(t *testing.T) {
	assert.Empty(t, GroupLevels(nil))
	assert.Equal(t, []allocator.Level{{Label: "zone", Required: true}, {Label: "block", Required: true}, {Label: "rack"}},
		GroupLevels(map[string]string{"accelfit/preferred-topology": "rack\n", "accelfit/required-topology": " zone, block,"}))
}
