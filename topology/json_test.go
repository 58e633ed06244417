package topology_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/topology"
)

func TestLinksAreCheckedWhenTheyAreRead(t *testing.T) {
	for _, text := range []string{`{}`, `{"scores":[[0,7],[7,0]]}`} {
		var links topology.Links
		require.NoError(t, json.Unmarshal([]byte(text), &links))
		written, err := json.Marshal(links)
		require.NoError(t, err)
		assert.Equal(t, text, string(written))
	}
	require.ErrorContains(t, json.Unmarshal([]byte(`{"scores":[[0,7],[8,0]]}`), &topology.Links{}), "scores 8, and 7 the other way")
}
