// Package deviceconfig reads HAMi's device configuration file, for the command and the extender.
package deviceconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/allocator"
	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/manifest"
	"github.com/accelfit/accelfit/internal/input/plaintext"
)

const (
	maxBytes     = 1 << 20
	configMapKey = "device-config.yaml"
)

// Load returns the codec of the file, or that of the chart's defaults for an empty path.
func Load(path string) (*hami.Codec, error) {
	if path == "" {
		return hami.NewCodec(hami.DefaultConfig())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	codec, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return codec, nil
}

// Read returns the codec of a configuration, or of the ConfigMap that holds one.
func Read(r io.Reader) (*hami.Codec, error) {
	text, err := plaintext.ReadAll(r, maxBytes)
	if err != nil {
		return nil, err
	}
	file, err := split(text)
	if err != nil {
		return nil, err
	}
	if inner := embedded(file); inner != "" {
		if file, err = split([]byte(inner)); err != nil {
			return nil, fmt.Errorf("data[%s]: %w", configMapKey, err)
		}
	}
	// As YAML, so that an unquoted name such as 310 is read as text.
	return hami.ParseCodec(file, func(section []byte, into any) error {
		err := manifest.NameMismatch("", yaml.Unmarshal(section, into))
		if field := (*allocator.FieldError)(nil); errors.As(err, &field) {
			return fmt.Errorf("%s is %s, want %s%s", field.Field, field.Got, field.Want, map[string]string{"text": ", with no quotes"}[field.Got])
		}
		return err
	})
}

// sections is the top level of a document. Like the rest of the file's keys, its own are matched in any case.
type sections = map[string]json.RawMessage

// embedded returns the configuration that a ConfigMap holds, or nothing.
func embedded(document sections) string {
	var data map[string]string
	_ = json.Unmarshal(document["data"], &data) // data of another type is no ConfigMap's
	return data[configMapKey]
}

// split returns the text's only document, or of several the one ConfigMap that holds a configuration.
func split(text []byte) (sections, error) {
	var documents, configMaps []sections
	err := manifest.Split(bytes.NewReader(text), func(o manifest.Object) error {
		var written sections
		if json.Unmarshal(o.JSON, &written) != nil {
			return errors.New("not a mapping of vendors, nor a ConfigMap: is this HAMi's " + configMapKey + "?")
		}
		document := sections{}
		for _, name := range slices.Sorted(maps.Keys(written)) {
			document[strings.ToLower(name)] = written[name]
		}
		documents = append(documents, document)
		if embedded(document) != "" {
			configMaps = append(configMaps, document)
		}
		return nil
	})
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) == 1:
		return documents[0], nil
	case len(configMaps) == 1:
		return configMaps[0], nil
	default:
		return nil, fmt.Errorf("it has %d documents, of which %d are ConfigMaps with %s: want one configuration, with each section once",
			len(documents), len(configMaps), configMapKey)
	}
}
