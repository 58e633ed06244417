package allocator_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFitterIsUsedOnlyThroughItsSurface(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, 0)
			require.NoError(t, err)
			files = append(files, file)
		}
	}
	info := &types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}}
	// Imports are left unresolved, which is quick and hides nothing of this package's own.
	_, _ = (&types.Config{Error: func(error) {}}).Check("allocator", positions, files, info)

	uses := 0
	for expression, selection := range info.Selections {
		at := positions.Position(expression.Pos())
		inside := strings.HasPrefix(at.Filename, "fit") || at.Filename == "checks.go"
		if inside || !strings.HasSuffix(selection.Recv().String(), "allocator.fitter") {
			continue
		}
		uses++
		onSurface := selection.Kind() == types.MethodVal && positions.Position(selection.Obj().Pos()).Filename == "fit.go"
		assert.True(t, onSurface, "%s uses %s, which is no method of fit.go", at, expression.Sel.Name)
	}
	assert.NotZero(t, uses)
}
