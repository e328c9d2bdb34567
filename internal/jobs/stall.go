package jobs

import "time"

// stallAfter is how long a worker may go without being well. It is longer than any step may take.
const stallAfter = time.Minute

// Workers returns the names of all workers.
func (r *Runner) Workers() (names []string) {
	for _, w := range r.workers {
		names = append(names, w.name)
	}
	return names
}

// Stalled returns the workers that have not been well for stallAfter, whatever the cause. A worker
// is well when it has nothing due, or finishes a step in any process. Outside Run, none is stalled.
func (r *Runner) Stalled() (names []string) {
	for _, w := range r.workers {
		if r.running.Load() && r.db.RealNow().Sub(w.wellAt()).Abs() > stallAfter {
			names = append(names, w.name)
		}
	}
	return names
}

func (w *worker) wellAt() time.Time    { return time.UnixMicro(w.well.Load()) }
func (w *worker) wasWell(at time.Time) { w.well.Store(at.UnixMicro()) }
