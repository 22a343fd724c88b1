package commands

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/mitchellh/go-wordwrap"
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

// countFlag takes a whole number of 1 or more, and reads as zero if it is not given.
func countFlag(name, usage, otherwise string) cli.Flag {
	return &cli.IntFlag{Name: name, Usage: usage, DefaultText: otherwise, Base: 10, Action: func(_ *cli.Context, n int) error {
		if n < 1 {
			return pipeline.Usagef("--%s takes a whole number of 1 or more, not %d", name, n)
		}
		return nil
	}}
}

func csvFlag() cli.Flag { return switchFlag("csv", "print the result as CSV") }
func tagFlag() cli.Flag {
	return textFlag("tag", "give the run a `NAME`, which also keeps prune from it")
}

// switchText is a switch that keeps its text, so that a sweep can take --use-time=true,false.
type switchText string

func (s *switchText) Set(text string) error { *s = switchText(text); return nil }
func (s *switchText) String() string        { return string(*s) }
func (s *switchText) IsBoolFlag() bool      { return true }

// settingFlags derives a flag from each setting. The library checks their values.
func settingFlags() (flags []cli.Flag) {
	for _, s := range stages.Schema.Settings {
		category := "several stages"
		if s.Stage != "" {
			category = fmt.Sprint(1+slices.Index(stages.Names, s.Stage), ". ", s.Stage)
		}
		flags = append(flags, settingFlag(s, category))
	}
	return append(flags, &cli.StringFlag{Name: "config", Category: "several stages", TakesFile: true,
		Usage: "a TOML `FILE` of settings; a flag overrides the file, and the file a preset"})
}

func settingFlag(s pipeline.Setting, category string) cli.Flag {
	usage := s.Help
	if len(s.Only) > 0 {
		usage += " [" + strings.Join(s.Only, ", ") + "]"
	}
	if s.Kind == reflect.Bool {
		return &cli.GenericFlag{Name: s.Name, Category: category, Usage: usage, Value: new(switchText)}
	}
	return &cli.StringFlag{Name: s.Name, Category: category, Usage: usage, DefaultText: strings.Join(s.Defaults, ", "), TakesFile: s.Path != ""}
}

// describeFlag makes help show what each setting takes after its name, and its meaning on the next line.
func describeFlag(flag cli.Flag) string {
	doc, name := flag.(cli.DocGenerationFlag), flag.Names()[0]
	usage, takes := doc.GetUsage(), ""
	if parts := strings.Split(usage, "`"); len(parts) == 3 {
		usage, takes = strings.Join(parts, ""), parts[1]
	} else if s, err := stages.Schema.Lookup(name); err == nil && needsValue(flag) {
		takes = s.Takes()
	}
	if otherwise := doc.GetDefaultText(); otherwise != "" && needsValue(flag) {
		usage += " (default: " + strings.Trim(otherwise, `"`) + ")"
	}
	return strings.TrimSpace("--"+name+" "+takes) + "\n        " + strings.ReplaceAll(wordwrap.WrapString(usage, 88), "\n", "\n        ")
}

// settings gathers the config file's settings and the flags'. For a sweep, commas part a list.
func (c *call) settings(lists bool) (stages.Settings, error) {
	settings, config := stages.Settings{}, c.String("config")
	if config != "" {
		if _, err := toml.DecodeFile(config, &settings); errors.As(err, new(*fs.PathError)) {
			return nil, pipeline.Mark(stages.ErrBadInput, err)
		} else if err != nil {
			return nil, pipeline.Usagef(`%s: %w; write each setting as name = 10 or name = "text"`, config, err)
		}
	}
	for name, value := range settings {
		s, err := stages.Schema.Lookup(name)
		if _, isList := value.([]any); isList && !lists {
			err = cmp.Or(err, pipeline.Usagef("%s is a list, which only sweep takes", name))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", config, err)
		}
		if path, ok := value.(string); ok && s.IsPath(path) && path != "-" && !filepath.IsAbs(path) {
			settings[name] = filepath.Join(filepath.Dir(config), path)
		}
	}
	if c.IsSet("input") || c.IsSet("dataset") { // either flag overrides either key
		delete(settings, "input")
		delete(settings, "dataset")
	}
	for _, s := range stages.Schema.Settings {
		if c.IsSet(s.Name) {
			settings[s.Name] = c.String(s.Name)
		}
		if text, ok := settings[s.Name].(string); ok && lists && (sweep.Sweeps(s) || s.Stage == "split") {
			var list []any
			for value := range strings.SplitSeq(text, ",") {
				list = append(list, strings.TrimSpace(value))
			}
			settings[s.Name] = list
		}
	}
	return settings, nil
}
