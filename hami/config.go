package hami

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Config mirrors three sections of HAMi's device configuration file. The other makers have their chart's defaults, unless [ParseCodec] is given theirs.
// Start from [DefaultConfig], or read a file with [ParseCodec]. To decode one yourself, clear Ascend.Chips first if the file
// lists chips, or the decoder will mix its chips' fields with the built-in ones'.
type Config struct {
	NVIDIA  NVIDIAConfig  `json:"nvidia"`
	Ascend  AscendConfig  `json:"vnpus"`
	Enflame EnflameConfig `json:"enflame"`
}

// DefaultConfig returns the defaults of HAMi's chart, with Huawei's own templates and figures for AI CPUs.
func DefaultConfig() Config {
	return Config{NVIDIA: defaultNVIDIA(), Ascend: defaultAscend(), Enflame: defaultEnflame()}
}

// ParseCodec returns the codec of a whole device configuration file. The file is YAML, so convert it to JSON and decode that into
// sections first. Pass [json.Unmarshal] as unmarshal, or a function that also reads an unquoted name such as 310 as text.
//
// A section or a key that the file leaves out keeps the default of HAMi's chart. An unknown section is ignored, but a file with no known one is an error.
func ParseCodec(sections map[string]json.RawMessage, unmarshal func([]byte, any) error) (*Codec, error) {
	if !slices.ContainsFunc(makers, func(m maker) bool { return sections[m.section] != nil }) {
		return nil, errors.New("no nvidia, vnpus or enflame section, nor another maker's: is this HAMi's device configuration?")
	}
	return newCodec(makers, DefaultConfig(), fileSections{sections, unmarshal})
}

// fileSections is a device configuration file. The zero value has no section.
type fileSections struct {
	byName    map[string]json.RawMessage
	unmarshal func([]byte, any) error
}

// selfDecoding is settings that cannot simply be decoded over their defaults.
type selfDecoding interface {
	decode(text []byte, unmarshal func([]byte, any) error) error
}

func (f fileSections) decode(name string, into settings) (err error) {
	text := f.byName[name]
	if text == nil {
		return nil
	}
	if own, ok := into.(selfDecoding); ok {
		err = own.decode(text, f.unmarshal)
	} else {
		err = f.unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func required(field, name string) *fault {
	if name == "" || strings.ContainsAny(name, ",:; ") {
		return badValue(field, name, "a name with no comma, colon, semicolon or space")
	}
	return nil
}
