// Package deviceconfig reads HAMi's device configuration file, for the command and the extender.
package deviceconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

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

// sections is the file's top level, or that of the ConfigMap that holds it.
type sections struct {
	Data    map[string]string `json:"data"`
	NVIDIA  json.RawMessage   `json:"nvidia"`
	Ascend  json.RawMessage   `json:"vnpus"`
	Enflame json.RawMessage   `json:"enflame"`
}

func read(r io.Reader) (*hami.Codec, error) {
	text, err := plaintext.ReadAll(r, maxBytes)
	if err != nil {
		return nil, err
	}
	var file sections
	if err := decode(text, &file); err != nil {
		return nil, err
	}
	if inner, ok := file.Data[configMapKey]; ok {
		file = sections{}
		if err := decode([]byte(inner), &file); err != nil {
			return nil, fmt.Errorf("data[%s]: %w", configMapKey, err)
		}
	}
	if file.NVIDIA == nil && file.Ascend == nil && file.Enflame == nil {
		return nil, errors.New("no nvidia, vnpus or enflame section: is this HAMi's " + configMapKey + "?")
	}
	config := hami.DefaultConfig()
	if err := errors.Join(section("nvidia", file.NVIDIA, &config.NVIDIA), section("enflame", file.Enflame, &config.Enflame),
		ascendSection(file.Ascend, &config.Ascend)); err != nil {
		return nil, err
	}
	return hami.NewCodec(config)
}

func decode(text []byte, file *sections) error {
	converted, err := safeyaml.ToJSON(text)
	if err == nil && json.Unmarshal(converted, file) != nil {
		return errors.New("not a mapping of vendors, nor a ConfigMap: is this HAMi's " + configMapKey + "?")
	}
	return err
}

func section[T any](name string, text json.RawMessage, into *T) error {
	if text == nil {
		return nil
	}
	// As YAML, so that an unquoted chipName such as 310 is read as text.
	if err := yaml.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ascendSection replaces the built-in chips whole, since decoding over them would mix two chips' fields.
func ascendSection(text json.RawMessage, config *hami.AscendConfig) error {
	builtIn := config.Chips
	config.Chips = nil
	if bytes.HasPrefix(text, []byte("[")) { // older charts have the list alone
		return section("vnpus", text, &config.Chips)
	}
	err := section("vnpus", text, config)
	if config.Chips == nil {
		config.Chips = builtIn
	}
	return err
}
