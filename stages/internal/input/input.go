// Package input reads the files that users bring: ratings, titles, pairs and factors.
//
// How a file is read depends on its bytes and the Options alone. What could be read in two ways
// is refused, with the flag that settles it. docs/input.md describes the formats.
package input

import (
	"errors"
	"fmt"
	"math"
)

// Limits, far above real use. The packages delimited and matfile have a few more.
const (
	maxRatings  = math.MaxInt32
	maxIDLength = 1024    // bytes
	maxRating   = 1e8     // in magnitude; Unix times start about here
	maxFeatures = 4096    // columns of a table of factors
	maxFactors  = 1 << 30 // values in it
)

// Options are the flags that say how to read ratings, as typed. The empty string means not given.
type Options struct{ Variable, Rows, Missing, Columns string }

// options are Options, parsed.
type options struct {
	variable, rows string
	missing        missing
	columns        columnsFlag
}

// Check reports a flag that is wrong whatever the file.
func (o Options) Check() error {
	_, err := o.parse()
	return err
}

func (o Options) parse() (parsed options, err error) {
	parsed = options{variable: o.Variable, rows: o.Rows}
	if o.Rows != "" && o.Rows != "items" && o.Rows != "users" {
		return parsed, fmt.Errorf("--rows %s: give items or users", o.Rows)
	}
	if o.Rows != "" && o.Columns != "" {
		return parsed, errors.New("--rows is for a matrix and --columns for a list of ratings: give only one")
	}
	if parsed.missing, err = parseMissing(o.Missing); err != nil {
		return parsed, err
	}
	parsed.columns, err = parseColumns(o.Columns)
	return parsed, err
}

// quote shows a piece of a file in a message.
func quote[T string | []byte](text T) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%q…", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
