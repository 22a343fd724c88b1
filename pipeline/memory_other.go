//go:build !linux

package pipeline

import "github.com/KimMachineGun/automemlimit/memlimit"

// fromAddressSpace finds no limit, since other systems do not enforce one.
func fromAddressSpace() (uint64, error) { return 0, memlimit.ErrNoLimit }
