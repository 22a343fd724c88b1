//go:build unix

package boltfile

import "os"

// makeSparse does nothing, because here bbolt maps a file without lengthening it.
func makeSparse(*os.File) {}
