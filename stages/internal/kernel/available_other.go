//go:build !amd64 || purego

package kernel

func available() []routines { return []routines{plain} }
