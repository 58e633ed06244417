package accelfit_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// kubernetesPins has the version that k8s.io/kubernetes v1.34.3 requires of each of our modules, or nothing if it has no such module.
var kubernetesPins = map[string]string{
	"github.com/agnivade/levenshtein":      "",
	"github.com/charmbracelet/x/ansi":      "",
	"github.com/davecgh/go-spew":           "v1.1.1",
	"github.com/evanphx/json-patch/v5":     "",
	"github.com/goccy/go-json":             "",
	"github.com/google/go-cmp":             "v0.7.0",
	"github.com/inconshreveable/mousetrap": "v1.1.0",
	"github.com/lucasb-eyer/go-colorful":   "",
	"github.com/mattn/go-runewidth":        "",
	"github.com/pmezard/go-difflib":        "v1.0.0",
	"github.com/rivo/uniseg":               "",
	"github.com/spf13/cobra":               "v1.9.1",
	"github.com/spf13/pflag":               "v1.0.6",
	"github.com/stretchr/testify":          "v1.10.0",
	"go.yaml.in/yaml/v2":                   "v2.4.2",
	"go.yaml.in/yaml/v3":                   "v3.0.4",
	"golang.org/x/exp":                     "v0.0.0-20240719175910-8a7402abbf56",
	"golang.org/x/sys":                     "v0.31.0",
	"golang.org/x/term":                    "v0.30.0",
	"golang.org/x/text":                    "v0.23.0",
	"gopkg.in/yaml.v3":                     "v3.0.1",
	"pgregory.net/rapid":                   "",
	"sigs.k8s.io/yaml":                     "v1.6.0",
}

func TestImportingUsMovesNothingInASchedulersGoMod(t *testing.T) {
	text, err := os.ReadFile("go.mod")
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^go 1\.24\.0$`, string(text))
	assert.NotRegexp(t, `(?m)^(toolchain|tool|replace)\b`, string(text))
	required := regexp.MustCompile(`(?m)^(?:require)?\s+(\S+) (v\S+)`).FindAllStringSubmatch(string(text), -1)
	require.NotEmpty(t, required)
	for _, line := range required {
		pin, known := kubernetesPins[line[1]]
		assert.True(t, known, "look up %s in Kubernetes' go.mod, and list it here", line[1])
		assert.True(t, pin == "" || pin == line[2], "%s is at %s, and Kubernetes has %s", line[1], line[2], pin)
	}
}
