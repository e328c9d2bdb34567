package simulation

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/app/rollout"
	"github.com/paidup-dev/paidup/internal/store"
)

// A backup is what the judges knew when the database was copied. A restore takes them back
// to it, since Paidup forgets all that it was told since. The providers and the targets do not.
type backup struct {
	at       time.Time
	objects  map[*account]map[string]*object
	unlisted map[*account]map[string]bool
	// letters holds each acknowledged one as it was.
	letters   map[string]letter
	unapplied []*letter
	answers   map[string][]entitlements
	asked     map[string][]asking
	notices   notices
	operator  operator
	// mails is how many had been sent.
	mails int
}

// restores is what the judges keep across them.
type restores struct {
	backup *backup
	// given holds the highest version that each subject had before the last one. It is nil until the first.
	given map[string]int64
	// forgotten counts, for each receipt, the restores that forgot its sending.
	forgotten map[string]int
}

func (r *run) backupPath() string { return r.paidup.config.Database + ".backup" }

// backUpOrRestore takes a backup if there is none, and otherwise mostly restores it.
func (r *run) backUpOrRestore() {
	if r.restores.backup == nil || r.chance(0.2) {
		r.backUp()
	} else {
		r.restore()
	}
}

func (r *run) backUp() {
	r.observeAll(Justified)
	r.tracef("OPERATOR takes a backup")
	r.must(os.WriteFile(r.backupPath(), nil, 0o600))
	r.must(store.CopySQLite(r.t.Context(), r.paidup.config.Database, r.backupPath()))
	b := &backup{
		at: r.clock.Now(), objects: map[*account]map[string]*object{}, unlisted: map[*account]map[string]bool{}, letters: map[string]letter{},
		unapplied: slices.Clone(r.post.unapplied), answers: cloneLists(r.answers), asked: cloneLists(r.asked),
		notices: r.notices.clone(), operator: r.operator, mails: len(r.outside.resend.Sent()),
	}
	for _, a := range r.accounts {
		b.objects[a], b.unlisted[a] = cloneObjects(a.objects), maps.Clone(a.unlisted)
	}
	for id, l := range r.post.acknowledged {
		b.letters[id] = *l
	}
	r.restores.backup = b
}

// restore follows the steps in docs/operations/data.md.
func (r *run) restore() {
	b, database := r.restores.backup, r.paidup.config.Database
	r.tracef("OPERATOR restores the backup of %s", stamp(b.at))
	r.stop()
	data, err := os.ReadFile(r.backupPath())
	r.must(errors.Join(err, os.RemoveAll(database+"-wal"), os.RemoveAll(database+"-shm"), os.WriteFile(database, data, 0o600)))
	r.moveTo(r.clock.Now().Add(time.Second))
	r.Counts["restores"]++
	r.countIf(len(r.post.acknowledged) > len(b.letters), "restores that lose events")
	r.noteWhatWasSent(b)
	r.forgetSince(b)

	// The process that was backed up looks alive at first, so a file older than its own has to wait.
	o := &r.operator
	if o.used = slices.Clone(b.operator.used); !slices.Contains(o.used, o.file) {
		o.used = append(o.used, o.file)
	}
	r.countIf(o.file != b.operator.file, "restores of another catalog")
	o.inForce = o.used[max(slices.Index(o.used, o.file), slices.Index(o.used, b.operator.file))]
	r.start()
	r.observeAll(Restored)
	r.tick()
	r.beat(rollout.Patience)
	o.inForce = o.file
	r.observeAll(Restored)
	if !r.ending && r.chance(0.5) {
		r.reconcile()
	}
}

func (r *run) noteWhatWasSent(b *backup) {
	if r.restores.given == nil {
		r.restores.given, r.restores.forgotten = map[string]int64{}, map[string]int{}
	}
	for subject, answers := range r.answers {
		for _, answer := range answers {
			r.restores.given[subject] = max(r.restores.given[subject], answer.version)
		}
	}
	for _, m := range r.outside.resend.Sent()[b.mails:] {
		r.restores.forgotten[m.ID]++
	}
}

func (r *run) forgetSince(b *backup) {
	for _, a := range r.accounts {
		a.objects, a.unlisted = cloneObjects(b.objects[a]), maps.Clone(b.unlisted[a])
	}
	for id, l := range r.post.acknowledged {
		was, kept := b.letters[id]
		l.received, l.finished, l.applied = was.received, was.finished, was.applied
		if !kept {
			delete(r.post.acknowledged, id)
		}
	}
	r.post.unapplied, r.answers, r.asked = slices.Clone(b.unapplied), cloneLists(b.answers), cloneLists(b.asked)
	highest, failedAt := r.notices.highest, r.notices.failedAt
	r.notices = b.notices.clone()
	r.notices.highest, r.notices.failedAt = highest, failedAt
	r.paidup.revision = store.Revision{}
}

// restoreLast leaves the healing to the last reconciliation alone, with no later event to help.
func (r *run) restoreLast() {
	r.with(r.operator.luck, func() {
		if r.restores.backup != nil && r.Failure == nil && r.chance(0.5) {
			r.restore()
		}
	})
}

// pushAgain is the operator's last step after a restore, once all else is right.
func (r *run) pushAgain() {
	if r.restores.given == nil {
		return
	}
	for _, subject := range r.subjects {
		now, ok := r.ask(subject)
		r.countIf(ok && r.outside.pushed[[2]string{"steady", subject}].version > now.version, "targets left ahead by a restore")
	}
	r.callWith(http.MethodPost, "/v1/pushes", `{"all":true,"new_version":true}`, new(json.RawMessage))
}

func (n notices) clone() notices {
	n.sequences, n.taken, n.reminded = maps.Clone(n.sequences), maps.Clone(n.taken), maps.Clone(n.reminded)
	return n
}

func cloneLists[T any](lists map[string][]T) map[string][]T {
	clones := map[string][]T{}
	for key, list := range lists {
		clones[key] = slices.Clone(list)
	}
	return clones
}

func cloneObjects(objects map[string]*object) map[string]*object {
	clones := map[string]*object{}
	for id, o := range objects {
		c := *o
		c.beliefs, c.quantities = slices.Clone(o.beliefs), slices.Clone(o.quantities)
		c.mayPastDue, c.surePastDue = slices.Clone(o.mayPastDue), slices.Clone(o.surePastDue)
		clones[id] = &c
	}
	relink := func(old []*object) (linked []*object) {
		for _, o := range old {
			linked = append(linked, clones[o.first.id])
		}
		return linked
	}
	for _, c := range clones {
		c.refunds, c.disputes = relink(c.refunds), relink(c.disputes)
	}
	return clones
}
