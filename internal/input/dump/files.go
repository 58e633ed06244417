package dump

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxSourceBytes = 4 << 30

var errTooLarge = fmt.Errorf("it is over %d GiB", maxSourceBytes>>30)

// ReadPath adds a file, or the .yaml, .yml and .json files under a folder.
func (d *Dump) ReadPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return pathError(path, err)
	}
	if info.IsDir() {
		return d.readFolder(path)
	}
	if info.Size() > maxSourceBytes {
		return fmt.Errorf("%s: %w", path, errTooLarge)
	}
	file, err := os.Open(path)
	if err != nil {
		return pathError(path, err)
	}
	defer file.Close()
	return d.read(path, info.Size(), file)
}

// HasManifestSuffix reports whether a name ends in .yaml, .yml or .json, in any case.
func HasManifestSuffix(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func pathError(path string, err error) error {
	var failure *fs.PathError
	if errors.As(err, &failure) {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// readFolder passes over a file that holds no Kubernetes object, such as a chart's values.
func (d *Dump) readFolder(folder string) error {
	found := false
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch {
		case err != nil:
			return pathError(path, err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !HasManifestSuffix(name):
			return nil
		}
		held := len(d.positions)
		err = d.ReadPath(path)
		if (errors.Is(err, ErrEmpty) || errors.Is(err, errNoKind)) && held == len(d.positions) {
			d.SkippedFiles = append(d.SkippedFiles, path)
			return nil
		}
		found = true
		return err
	})
	if err == nil && !found {
		return fmt.Errorf("%s: the folder has no .yaml, .yml or .json file of Kubernetes objects", folder)
	}
	return err
}

// bounded fails a stream that runs past the limit, where io.LimitReader would end it quietly.
type bounded struct {
	io.Reader
	read int64
	tell func(read int64)
}

func (d *Dump) watched(source string, size int64, r io.Reader) io.Reader {
	return &bounded{Reader: r, tell: func(read int64) {
		if d.Progress != nil {
			d.Progress(source, read, size)
		}
	}}
}

func (b *bounded) Read(p []byte) (int, error) {
	b.tell(b.read)
	n, err := b.Reader.Read(p)
	if b.read += int64(n); b.read > maxSourceBytes {
		return n, errTooLarge
	}
	return n, err
}
