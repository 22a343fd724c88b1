package pipeline

// Event reports progress. Calls come one at a time.
type Event struct {
	Kind     EventKind
	Stage    string
	Reason   string // why the stage runs; empty if its result is reused
	State    *State // the run so far, when a stage has Finished
	Progress        // when a stage has Advanced
}

// EventKind says what an Event reports.
type EventKind int

// The kinds of Event. A stage whose result is reused only finishes.
const (
	Started EventKind = iota
	Advanced
	Finished
)

// Progress is how far a stage has come.
type Progress struct {
	Done, Total int64   // iterations, cells, or the bytes of a download
	Objective   float64 // after an iteration
	Trial       *Trial  // instead, while settings are being chosen
}

// Trial is settings that a stage tried, and how they scored on validation rows.
type Trial struct {
	Settings map[string]float64
	Metric   string
	Value    float64
}
