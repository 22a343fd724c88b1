// Package input reads the files that users bring: ratings, titles, features, pairs and baskets.
//
// Package table turns a file of any format into columns, and assignRoles says what each column holds.
// A role comes from a flag, a usual name or a documented position, and from nothing else. What could be
// read in two ways is refused, with the flag that settles it. docs/input.md describes the formats.
package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Limits, far above real use. The packages source, table and matfile have a few more.
const (
	maxRatings  = math.MaxInt32
	maxIDLength = 1024    // bytes
	maxRating   = 1e8     // in magnitude; Unix times start about here
	maxFeatures = 4096    // columns of a table of features
	maxFactors  = 1 << 30 // values in it
)

// The values of Options.Feedback.
const (
	FeedbackAuto     = "auto"     // the file says which it is
	FeedbackRatings  = "ratings"  // the values are ratings, even if they are counts or all equal
	FeedbackImplicit = "implicit" // a row only says that the user chose the item
)

// Options are the flags that say how to read ratings, as typed. The empty string means not given.
type Options struct {
	Variable  string // of a MAT file, or the sheet of a workbook
	Rows      string // "items" or "users": the file is a matrix
	Missing   string // the value that stands for no rating
	Columns   string // where the user, item, rating and time are
	Ignore    string // columns to leave out, by name or number, with commas between them
	Feedback  string
	DateOrder string // "dmy" or "mdy", for dates that the file does not settle

	// MaskOf names a variable of a MAT file. If Variable holds only 0 and 1, it picks ratings from that one.
	MaskOf string
}

// options are Options, parsed.
type options struct {
	variable, maskOf string
	rows             string
	missing          missing
	columns          columnsFlag
	ignore           []string
	feedback         string
	dateOrder        string
}

// Check reports a flag that is wrong whatever the file.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (options, error) {
	parsed := options{
		variable:  o.Variable,
		maskOf:    o.MaskOf,
		rows:      o.Rows,
		missing:   parseMissing(o.Missing),
		feedback:  o.Feedback,
		dateOrder: o.DateOrder,
	}
	for name := range strings.SplitSeq(o.Ignore, ",") {
		if strings.TrimSpace(name) != "" {
			parsed.ignore = append(parsed.ignore, strings.TrimSpace(name))
		}
	}
	err := errors.Join(
		checkChoice("rows", o.Rows, "items", "users"),
		checkChoice("feedback", o.Feedback, FeedbackAuto, FeedbackRatings, FeedbackImplicit),
		checkChoice("date-order", o.DateOrder, dayFirst, monthFirst))
	if err != nil {
		return parsed, err
	}
	if o.Rows != "" && o.Columns != "" {
		return parsed, errors.New("--rows is for a matrix and --columns for a list of ratings: give only one")
	}
	parsed.columns, err = parseColumns(o.Columns)
	return parsed, err
}

func checkChoice(flag, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("--%s %s: give %s", flag, value, strings.Join(choices, " or "))
}
