package commands

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/urfave/cli/v2"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
)

// In a flag's usage, the word between backquotes is also the placeholder of its value: "list `N` items".

func switchFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Aliases: aliases, DisableDefaultText: true}
}

func textFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage}
}

func fileFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, TakesFile: true}
}

// filesFlag takes a file each time that it is given.
func filesFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true, TakesFile: true}
}

// countFlag takes a whole number of 1 or more, and reads as zero if it is not given.
func countFlag(name, usage, defaultText string) cli.Flag {
	return wholeNumberFlag(name, usage, defaultText, 1)
}

func wholeNumberFlag(name, usage, defaultText string, least int) cli.Flag {
	check := func(_ *cli.Context, n int) error {
		if n < least {
			return settings.Usagef("--%s takes a whole number of %d or more, not %d", name, least, n)
		}
		return nil
	}
	return &cli.IntFlag{Name: name, Usage: usage, DefaultText: defaultText, Base: 10, Action: check}
}

func csvFlag() cli.Flag {
	return switchFlag("csv", "print the result as CSV")
}

func tagFlag() cli.Flag {
	return textFlag("tag", "give the run a `NAME`, which also keeps prune from it")
}

func flagName(flag cli.Flag) string {
	return flag.Names()[0]
}

func needsValue(flag cli.Flag) bool {
	switch flag.(type) {
	case *cli.BoolFlag, *cli.GenericFlag: // the only generic flag is a switchText
		return false
	}
	return true
}

// isRepeatable says whether a flag gathers a value from each time that it is given.
func isRepeatable(flag cli.Flag) bool {
	_, isList := flag.(*cli.StringSliceFlag)
	return isList
}

// placeholder says what a flag takes, such as "N" or "svd|random|FILE". A switch has none.
func placeholder(flag cli.Flag) string {
	if !needsValue(flag) {
		return ""
	}
	parts := strings.Split(flag.(cli.DocGenerationFlag).GetUsage(), "`")
	if len(parts) == 3 {
		return parts[1]
	}
	setting, err := stages.Schema.Lookup(flagName(flag))
	if err != nil {
		return ""
	}
	return setting.Takes()
}

// describeFlag words a flag for a help page: its name and placeholder, and its meaning on the lines below.
func describeFlag(flag cli.Flag) string {
	const (
		width   = 88
		newLine = "\n        "
	)
	doc := flag.(cli.DocGenerationFlag)
	meaning := strings.ReplaceAll(doc.GetUsage(), "`", "")
	if needsValue(flag) && doc.GetDefaultText() != "" {
		meaning += " (default: " + strings.Trim(doc.GetDefaultText(), `"`) + ")"
	}
	heading := strings.TrimSpace("--" + flagName(flag) + " " + placeholder(flag))
	return heading + newLine + strings.ReplaceAll(wordwrap.WrapString(meaning, width), "\n", newLine)
}
