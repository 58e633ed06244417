// Package deploy has tests that keep the manifests current. They are the chart, rendered for those who use no helm.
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

var update = flag.Bool("update", false, "rewrite the generated files")

func checkGenerated(t *testing.T, path, source, text string) {
	t.Helper()
	want := "# Generated from " + source + " by make manifests.\n" + text
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got), "%s is out of date: run make manifests", path)
}

func TestManagedResourcesAreThoseOfTheVendorTable(t *testing.T) {
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	served, readOnly := objects.Managed(codec)
	list := func(names []string) string { return "- " + strings.Join(names, "\n- ") + "\n" }
	checkGenerated(t, "../chart/files/resources.yaml", "the table of makers",
		list(served)+"# Formats that are not written. Their pods are refused with the reason.\n"+list(readOnly))
}
