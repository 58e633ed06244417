// Package deviceconfig reads HAMi's device configuration file, for the command and the extender.
package deviceconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/accelfit/accelfit/hami"
	"github.com/accelfit/accelfit/internal/input/plaintext"
	"github.com/accelfit/accelfit/internal/input/safeyaml"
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
	codec, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return codec, nil
}

func read(r io.Reader) (*hami.Codec, error) {
	text, err := plaintext.ReadAll(r, maxBytes)
	if err != nil {
		return nil, err
	}
	file, err := split(text)
	if err != nil {
		return nil, err
	}
	var configMap map[string]string
	if json.Unmarshal(file["data"], &configMap) == nil && configMap[configMapKey] != "" {
		if file, err = split([]byte(configMap[configMapKey])); err != nil {
			return nil, fmt.Errorf("data[%s]: %w", configMapKey, err)
		}
	}
	// As YAML, so that an unquoted name such as 310 is read as text.
	return hami.ParseCodec(file, func(section []byte, into any) error { return yaml.Unmarshal(section, into) })
}

// split returns the top level of the file, or of the ConfigMap that holds it.
// Like the rest of the file's keys, its own are matched in any case.
func split(text []byte) (map[string]json.RawMessage, error) {
	converted, err := safeyaml.ToJSON(text)
	if err != nil {
		return nil, err
	}
	var written map[string]json.RawMessage
	if json.Unmarshal(converted, &written) != nil {
		return nil, errors.New("not a mapping of vendors, nor a ConfigMap: is this HAMi's " + configMapKey + "?")
	}
	sections := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		sections[strings.ToLower(name)] = written[name]
	}
	return sections, nil
}
