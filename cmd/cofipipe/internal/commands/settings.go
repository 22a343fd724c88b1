package commands

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// sharedCategory heads, on a help page, the settings that belong to no one stage.
const sharedCategory = "several stages"

// settingFlags derives a flag from each setting. The library checks their values.
func settingFlags() []cli.Flag {
	var flags []cli.Flag
	for _, setting := range stages.Schema {
		flags = append(flags, settingFlag(setting, helpCategory(setting)))
	}
	return append(flags, &cli.StringFlag{
		Name:      "config",
		Usage:     "a TOML `FILE` of settings; a flag overrides the file, and the file a preset",
		Category:  sharedCategory,
		TakesFile: true,
	})
}

// helpCategory numbers the stages, because a help page sorts its categories by name.
func helpCategory(setting settings.Setting) string {
	if setting.Stage == "" {
		return sharedCategory
	}
	return fmt.Sprintf("%d. %s", 1+slices.Index(stages.Pipeline.Names(), setting.Stage), setting.Stage)
}

func settingFlag(setting settings.Setting, category string) cli.Flag {
	usage := setting.Help
	if only := setting.Only; only.Setting != "" {
		usage += " [with --" + only.Setting + " " + strings.Join(only.Values, ", ") + "]"
	}
	if setting.Kind == settings.Switch {
		return &cli.GenericFlag{Name: setting.Name, Usage: usage, Category: category, Value: new(switchText)}
	}
	if setting.Repeats {
		return &cli.StringSliceFlag{Name: setting.Name, Usage: usage, Category: category, KeepSpace: true, TakesFile: true}
	}
	return &cli.StringFlag{
		Name:        setting.Name,
		Usage:       usage,
		Category:    category,
		DefaultText: setting.DescribeDefault(),
		TakesFile:   setting.Path != "",
	}
}

// switchText is a switch that keeps its text, so that a sweep can take --use-time=true,false.
type switchText string

func (s *switchText) Set(text string) error {
	*s = switchText(text)
	return nil
}

func (s *switchText) String() string   { return string(*s) }
func (s *switchText) IsBoolFlag() bool { return true }

// settingsReader reads settings as a user wrote them in one place: a config file, or the command line.
type settingsReader struct {
	folder   string // relative paths start here
	forSweep bool   // a setting may list several values
}

// runSettings gathers the settings of the config file and of the flags, each with one value.
func (c *call) runSettings() (stages.Settings, error) {
	return c.gatherSettings(settingsReader{})
}

// sweepSettings is runSettings for a sweep, where commas part a list.
func (c *call) sweepSettings() (stages.Settings, error) {
	return c.gatherSettings(settingsReader{forSweep: true})
}

func (c *call) gatherSettings(reader settingsReader) (stages.Settings, error) {
	given := stages.Settings{}
	if path := c.String("config"); path != "" {
		fromFile, err := c.readConfig(path, reader.forSweep)
		if err != nil {
			return nil, err
		}
		given = fromFile
	}
	if c.IsSet("input") || c.IsSet("dataset") { // either flag overrides either key
		delete(given, "input")
		delete(given, "dataset")
	}
	for _, setting := range stages.Schema {
		if !c.IsSet(setting.Name) {
			continue
		}
		var typed any = c.String(setting.Name)
		if setting.Repeats {
			typed = settings.Elements(c.StringSlice(setting.Name))
		}
		value, err := reader.read(setting.Name, typed)
		if err != nil {
			return nil, err
		}
		given[setting.Name] = value
	}
	return given, nil
}

func (c *call) readConfig(path string, forSweep bool) (stages.Settings, error) {
	given := stages.Settings{}
	_, err := toml.DecodeFile(path, &given)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, settings.Mark(stages.ErrBadInput, err)
	}
	if err != nil {
		return nil, settings.Usagef(`%s: %w; write each setting as name = 10 or name = "text"`, path, err)
	}
	reader := settingsReader{folder: filepath.Dir(path), forSweep: forSweep}
	if err := c.takeFlags(given, reader); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		given[name], err = reader.read(name, given[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return given, nil
}

// takeFlags moves the keys of a config file that are flags of the command, and no settings, to the command line.
func (c *call) takeFlags(given stages.Settings, reader settingsReader) error {
	foldsTyped := c.IsSet("fold") || c.IsSet("folds") // either flag overrides either key
	for _, name := range []string{"tag", "shard", "folds", "fold"} {
		value, inFile := given[name]
		delete(given, name)
		values := settings.Elements(value)
		switch {
		case !inFile:
		case !reader.forSweep && name != "tag":
			return settings.Usagef("only sweep takes %s", name)
		case len(values) == 0 || len(values) > 1 && name != "fold":
			return settings.Usagef("%s has %d values", name, len(values))
		case c.IsSet(name), foldsTyped && strings.HasPrefix(name, "fold"):
		default:
			if err := c.setFlag(name, values, reader); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) setFlag(name string, values []any, reader settingsReader) (err error) {
	for _, value := range values {
		text := fmt.Sprint(value)
		if name == "fold" {
			text, err = reader.locatePath(text)
			if err != nil {
				return err
			}
		}
		if c.Set(name, text) != nil { // only a number can fail
			return settings.Usagef("%s takes a whole number, not %q", name, text)
		}
	}
	return nil
}

// paths returns the files of a flag that repeats.
func (c *call) paths(flag string) (paths []string, err error) {
	for _, typed := range c.StringSlice(flag) {
		path, err := expandHome(typed)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// read returns a setting's value, or its list of values, as the library takes it.
func (r settingsReader) read(name string, value any) (any, error) {
	setting, err := stages.Schema.Lookup(name)
	if err != nil {
		return nil, err
	}
	// A sweep cannot vary the split, but it explains that better if it is given the list.
	mayBeList := r.forSweep && (sweep.Sweeps(setting) || setting.Stage == "split")
	if text, isText := value.(string); isText && mayBeList {
		value = splitAtCommas(text)
	}
	list, isList := value.([]any)
	if !isList {
		return r.locate(setting, value)
	}
	if !r.forSweep && !setting.Repeats {
		return nil, settings.Usagef("%s is a list, which only sweep takes", name)
	}
	for at := range list {
		list[at], err = r.locate(setting, list[at])
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func splitAtCommas(text string) []any {
	var list []any
	for value := range strings.SplitSeq(text, ",") {
		list = append(list, strings.TrimSpace(value))
	}
	return list
}

// locate makes a path start from the right folder, and leaves any other value as it is.
func (r settingsReader) locate(setting settings.Setting, value any) (any, error) {
	const standardInput = "-"
	path, _ := value.(string)
	if path == "" || path == standardInput || !setting.IsPath(path) {
		return value, nil
	}
	return r.locatePath(path)
}

func (r settingsReader) locatePath(path string) (string, error) {
	path, err := expandHome(path)
	if err != nil {
		return "", err
	}
	if r.folder == "" || filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(r.folder, path), nil
}

// expandHome reads a leading ~ as the home folder. No shell does that for a config file, or for --out=~/model.
func expandHome(path string) (string, error) {
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	if first != "~" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return filepath.Join(home, rest), nil
}
