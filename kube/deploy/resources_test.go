package deploy

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/kube/internal/objects"
)

var update = flag.Bool("update", false, "rewrite the managed resources in scheduler-config.yaml")

func TestManagedResourcesAreThoseOfTheVendorTable(t *testing.T) {
	const path, heading = "scheduler-config.yaml", "    managedResources:\n"
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	settings, _, found := strings.Cut(string(text), heading)
	require.True(t, found)

	served, readOnly := objects.Managed(codec)
	want := settings + heading + entries(served) + "      # Formats that are not written. Their pods are refused with the reason.\n" + entries(readOnly)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	assert.Equal(t, want, string(text), "run go test ./deploy -update")
}

func entries(resources []string) (lines string) {
	for _, name := range resources {
		lines += "      - {name: " + name + ", ignoredByScheduler: true}\n"
	}
	return lines
}
