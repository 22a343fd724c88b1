package storage

import (
	"fmt"
	"strconv"
	"strings"
)

// This file reads what format 1 stored differently.

// format1Names names the count arrays of a format-1 artifact, which are in the order of their declaration.
func format1Names(arrays []array, count int) ([]string, error) {
	var names []string
	for _, a := range arrays {
		if !a.sinceFormat2 {
			names = append(names, a.name)
		}
	}
	if len(names) != count {
		return nil, fmt.Errorf("it has %d arrays, not %d", count, len(names))
	}
	return names, nil
}

// upgradeRun moves the notes that format 1 kept among a run's settings to their own fields.
func upgradeRun(run *Run) {
	for name, value := range run.Settings {
		setting, isFileHash := strings.CutSuffix(name, " file")
		switch {
		case isFileHash:
			if run.Files == nil {
				run.Files = map[string]string{}
			}
			run.Files[setting] = value
		case name == "resumed from":
			run.ResumedFrom, _ = strconv.Atoi(value) // an empty note stands for 0
		case name == "exported to":
			run.Folder = value
		default:
			continue
		}
		delete(run.Settings, name)
	}
}
