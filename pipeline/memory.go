package pipeline

import (
	"math"
	"os"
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

// Afford returns how many such stages could run side by side after the chain. It refuses one that cannot run at all.
func (c *Chain) Afford(s Stage) (atOnce int, err error) {
	if s.Memory == nil {
		return math.MaxInt, nil
	}
	need, available := s.Memory(c.Steps), c.availableMemory()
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

// The limits are measured once, before the first stage has mapped the store.
var (
	memoryLimit  = sync.OnceValue(func() float64 { return min(measure(memlimit.FromSystem), measure(memlimit.FromCgroup)) })
	addressLimit = sync.OnceValue(func() float64 { return measure(unreservedAddresses) })
)

func measure(limit memlimit.Provider) float64 {
	bytes, err := limit()
	if err != nil { // there is no such limit
		return math.Inf(1)
	}
	return float64(bytes)
}

// availableMemory is the least that the machine, the process's control group and its address space allow.
func (c *Chain) availableMemory() float64 {
	// A writer maps the store, which will hold what the heap does, in steps of up to twice its size.
	const addressesPerStoredByte, addressesPerHeapByte = 2, 2.5
	addresses := addressLimit()
	if c.store != nil {
		if file, err := os.Stat(c.store.Path()); err == nil {
			addresses -= addressesPerStoredByte * float64(file.Size())
		}
	}
	return min(memoryLimit(), max(addresses, 0)/addressesPerHeapByte)
}
