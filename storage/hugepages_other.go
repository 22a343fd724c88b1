//go:build !linux

package storage

func preferHugePages([]byte) {}
