//go:build (!amd64 && !arm64) || purego

package kernel

func available() []routines { return []routines{plain} }
