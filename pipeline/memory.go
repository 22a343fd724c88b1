package pipeline

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/cofipipe/cofipipe/pipeline/settings"
)

// Need is the memory that a process needs while it runs a stage: Fixed, and PerUnit for each of some Units
// that the user can lower with a Setting.
type Need struct {
	Fixed, PerUnit float64 // in bytes
	Units          int
	Setting        string
}

func (n Need) bytes() float64 { return n.Fixed + n.PerUnit*float64(n.Units) }

// advisedShare leaves a margin, since what is available varies a little from one process to the next.
const advisedShare = 0.8

// Afford returns how many such stages could run side by side after the steps. It refuses one that cannot run at all.
func (s Stage) Afford(steps Steps) (atOnce int, err error) {
	if s.Memory == nil {
		return math.MaxInt, nil
	}
	need, available := s.Memory(steps), availableMemory()
	if need.bytes() <= available {
		return int(min(available/(need.bytes()+1), math.MaxInt32)), nil
	}
	advice := "the smallest model would need " + humanize.Bytes(uint64(need.Fixed+need.PerUnit))
	if most := int((advisedShare*available - need.Fixed) / need.PerUnit); most > 0 {
		advice = "--" + need.Setting + " " + settings.FormatNumber(float64(most)) + " would fit"
	}
	return 0, settings.Usagef("%s needs about %s of memory, and this process can have %s; %s",
		s.Name, humanize.Bytes(uint64(need.bytes())), humanize.Bytes(uint64(available)), advice)
}

// availableMemory is the least that the machine, the process's control group and its address space allow.
// It is measured once, before the first stage has mapped the store.
var availableMemory = sync.OnceValue(func() float64 {
	least := math.Inf(1)
	for _, limit := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, fromAddressSpace} {
		if bytes, err := limit(); err == nil { // an error says that there is no such limit
			least = min(least, float64(bytes))
		}
	}
	return least
})
