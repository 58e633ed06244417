package accelfit_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/reason"
)

// mayNameMakers has the starts of the paths that may name a maker, beside the makers' own files in hami.
var mayNameMakers = []string{
	"vendors/", "hami/makers.go", "hami/volcano.go", "hami/cards.go",
	"hami/config.go", "hami/register.go", // the released Config has a field for three makers, and HAMi's register has one for MIG
	"internal/diagnosis/explain/unjudged.go",  // words that betray cards which no row has
	"reason/catalogue.go",                     // prose that explains HAMi's codes
	"kube/cmd/accelfit-extender/hamiflags.go", // HAMi's flags
	"internal/demo/", "internal/simulate/", "internal/testkit/", "examples/", "benchmarks/",
}

// word matches the parts of a camel-case name, and the words of a text.
var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// makerWords has, in lower case, the first word of every kind, resource and backend's folder.
func makerWords(t *testing.T) (words []string) {
	t.Helper()
	codec, err := hami.NewCodec(hami.DefaultConfig())
	require.NoError(t, err)
	names := slices.Concat(codec.Resources())
	for _, kind := range codec.Names() {
		names = append(names, kind.Kind)
	}
	entries, err := os.ReadDir("vendors")
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		words = append(words, strings.ToLower(word.FindString(name)))
	}
	// Volcano is also a scheduler, whose jobs and queues others read.
	return slices.DeleteFunc(words, func(word string) bool { return word == "internal" || word == "generic" || word == "volcano" })
}

// mentions lists the names and strings of a Go file that have a maker's word, or import a backend. Comments may.
func mentions(source string, makers []string) (found []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for {
		_, kind, text := s.Scan()
		if kind == token.EOF {
			return found
		}
		if strings.Trim(text, `"`) == string(reason.CardMigTopologyInfeasible) { // HAMi's code, open to any backend
			continue
		}
		names := slices.ContainsFunc(word.FindAllString(text, -1), func(w string) bool { return slices.Contains(makers, strings.ToLower(w)) })
		if names || strings.Contains(text, "accelfit/vendors") {
			found = append(found, text)
		}
	}
}

func TestOnlyTheVendorTableNamesAMaker(t *testing.T) {
	makers := makerWords(t)
	require.Equal(t, []string{"isEnflame", `"huawei.com/x"`}, mentions("isEnflame(ascending, \"huawei.com/x\") // NVIDIA", makers))

	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		allowed := slices.ContainsFunc(mayNameMakers, func(start string) bool { return strings.HasPrefix(file, start) }) ||
			slices.ContainsFunc(makers, func(maker string) bool { return strings.HasPrefix(file, "hami/"+maker) })
		if allowed {
			return nil
		}
		source, err := os.ReadFile(file)
		assert.Empty(t, mentions(string(source), makers), "%s: put what differs for a maker in its row, in hami/makers.go", file)
		return err
	}))
}
