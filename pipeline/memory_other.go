//go:build !linux

package pipeline

import "github.com/KimMachineGun/automemlimit/memlimit"

// unreservedAddresses finds no limit, since other systems do not enforce one.
func unreservedAddresses() (uint64, error) { return 0, memlimit.ErrNoLimit }
