package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/spf13/viper"

	"rainband/daemon/internal/yamlfile"
)

// Settings is what a machine and a command line configure.
type Settings struct {
	// Machine is storm.yaml under the RAINBAND_* environment variables. A topology's own config overrides it.
	Machine Values
	// Flags is the `-c` layer, which overrides a topology's config too.
	Flags Values
	// Notes are for the user to see once.
	Notes []string
}

// Values returns both layers as one, as a daemon reads them.
func (s Settings) Values() Values { return Merge(s.Machine, s.Flags) }

// Load reads file, or ~/.storm/storm.yaml if file is empty and that exists, then the environment, then
// flags of the form key=value. The error lists every mistake.
func Load(file string, flags []string) (Settings, error) {
	data, file, err := readStormYAML(file)
	if err != nil {
		return Settings{}, err
	}
	report := &yamlfile.Report{}
	machine, err := loadMachine(report, file, data)
	if err != nil {
		return Settings{}, err
	}
	settings := Settings{Machine: machine, Flags: readFlags(report, flags)}
	settings.Notes = report.Notes
	return settings, report.Err()
}

func readStormYAML(file string) (data []byte, path string, err error) {
	if file != "" {
		data, err = yamlfile.ReadFile(file)
		return data, file, err
	}
	if home, err := os.UserHomeDir(); err == nil {
		path = filepath.Join(home, ".storm", "storm.yaml")
	}
	if data, err = yamlfile.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return data, path, err
}

// EnvName returns the environment variable that overrides a declared key.
func EnvName(key string) string {
	return "RAINBAND_" + strings.ToUpper(strings.ReplaceAll(strings.TrimPrefix(key, "rainband."), ".", "_"))
}

// loadMachine has viper layer the declared keys. Viper splits keys at dots and lower-cases them at
// every depth, so it gets another delimiter and sealed values, and never sees the user's own keys.
func loadMachine(report *yamlfile.Report, file string, data []byte) (Values, error) {
	decoder := &stormYAML{report: report, file: file, values: Values{}}
	layers := viper.NewWithOptions(viper.KeyDelimiter("::"), viper.WithDecoderRegistry(decoder))
	layers.SetConfigType("yaml")
	if err := layers.ReadConfig(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	for name, declared := range registry {
		if err := layers.BindEnv(name, EnvName(name)); err != nil {
			return nil, err
		}
		switch value := layers.Get(name).(type) {
		case sealed:
			decoder.values[name] = value.value
		case string:
			decoder.values[name] = declared.readText(report, yamlfile.Place{File: "$" + EnvName(name)}, value)
		}
	}
	return decoder.values, nil
}

type sealed struct{ value any }

// stormYAML is viper's decoder. It keeps the keys that are not declared.
type stormYAML struct {
	report *yamlfile.Report
	file   string
	values Values
}

func (s *stormYAML) Decoder(string) (viper.Decoder, error) { return s, nil }

func (s *stormYAML) Decode(data []byte, into map[string]any) error {
	for name, value := range ReadLayer(s.report, s.report.Parse(s.file, data, yamlfile.Storm), DaemonScope) {
		if registry[name] != nil {
			into[name] = sealed{value}
		} else {
			s.values[name] = value
		}
	}
	return nil
}

// readText reads a declared key's value from a flag or a variable. A list may go without its brackets.
func (d *declaration) readText(report *yamlfile.Report, at yamlfile.Place, text string) any {
	node := yamlfile.NewText(at, text)
	switch kind := d.goType.Kind(); {
	case text == "null":
		return nil
	case kind == reflect.Slice && !strings.HasPrefix(text, "["):
		node = report.Parse(at.File, []byte("["+text+"]"), yamlfile.Storm)
	case kind == reflect.Slice || kind == reflect.Map:
		node = report.Parse(at.File, []byte(text), yamlfile.Storm)
	case json.Unmarshal([]byte(text), &text) == nil:
		node.Text = text
	}
	if node == nil {
		return nil
	}
	return d.read(report, yamlfile.Pair{Place: at, Key: d.name, Value: node})
}

// readFlags takes the value of an undeclared key as Storm does: as JSON if it parses, and else as text.
func readFlags(report *yamlfile.Report, flags []string) Values {
	values := Values{}
	at := yamlfile.Place{File: "-c"}
	for _, flag := range flags {
		name, text, hasValue := strings.Cut(flag, "=")
		var value any
		switch declared := registry[name]; {
		case !hasValue || name == "":
			report.Errorf(at, "%q is not of the form key=value", name)
		case declared != nil:
			value = declared.readText(report, at, text)
		case !checkUndeclared(report, yamlfile.Pair{Place: at, Key: name, Value: yamlfile.NewText(at, text)}):
		case !json.Valid([]byte(text)) || decodeExactly([]byte(text), &value) != nil:
			value = text
		}
		values[name] = value
	}
	return values
}
