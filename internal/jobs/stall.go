package jobs

import "time"

// stallAfter is how long a lane may go without being well. It is longer than any step may take.
const stallAfter = time.Minute

// Lanes returns the names of all lanes.
func (r *Runner) Lanes() (names []string) {
	for _, l := range r.lanes {
		names = append(names, l.name)
	}
	return names
}

// Stalled returns the lanes that have not been well for stallAfter, whatever the cause. A lane
// is well when it has nothing due, or finishes a step in any process. Outside Run, none is stalled.
func (r *Runner) Stalled() (names []string) {
	for _, l := range r.lanes {
		if r.running.Load() && r.db.Now().Sub(l.wellAt()).Abs() > stallAfter {
			names = append(names, l.name)
		}
	}
	return names
}

func (l *lane) wellAt() time.Time    { return time.UnixMicro(l.well.Load()) }
func (l *lane) wasWell(at time.Time) { l.well.Store(at.UnixMicro()) }
