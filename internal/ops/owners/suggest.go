package owners

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Match says what a suggestion rests on, or why there is none.
type Match string

// Only the first two come with a subject.
const (
	ByOldID Match = "old_id"
	ByEmail Match = "email"
	Several Match = "several"
	None    Match = "none"
)

// Suggestion is whose a purchase may be.
type Suggestion struct {
	Subject string `json:"suggested_subject,omitempty"`
	Match   Match  `json:"match"`
	// Evidence is for people.
	Evidence string `json:"evidence"`
}

const (
	// maxNamesakes bounds the customers of one email. More make it a placeholder, not a person's.
	maxNamesakes = 100
	maxNamed     = 5
)

// A search makes suggestions as of one moment.
type search struct {
	db       store.Queries
	revision *store.Revision
	now      time.Time
	// byEmail keeps answers by connection and email, since many purchases may share one.
	byEmail map[[2]string]Suggestion
}

func (s Owners) newSearch(ctx context.Context) (*search, error) {
	revision, err := s.Ledger.Catalog(ctx)
	return &search{db: s.DB.Queries, revision: revision, now: s.DB.Now(), byEmail: map[[2]string]Suggestion{}}, err
}

func (s *search) givesAccess(o *store.Object) bool {
	conn, configured := s.revision.Connections[o.Connection]
	return configured && conn.Runs(&o.Object, s.now)
}

// suggest asks the email only where the old id leads nowhere.
func (s *search) suggest(ctx context.Context, connection string, clue Clue) (Suggestion, error) {
	var unknown string
	if clue.OldID != "" {
		old, err := s.db.ObjectsByProviderID(ctx, clue.OldID)
		if err != nil {
			return Suggestion{}, err
		}
		old = slices.DeleteFunc(old, func(o store.Object) bool {
			return o.Kind != billing.Subscription || o.Connection == connection || !o.Known()
		})
		if len(old) > 0 {
			return s.weigh(ctx, ByOldID, "Its old id "+clue.OldID+" is that of", old)
		}
		unknown = "No other connection has a subscription with its old id " + clue.OldID + ". "
	}
	key := [2]string{connection, strings.ToLower(clue.Email)}
	found, asked := s.byEmail[key]
	if !asked {
		var err error
		found, err = s.matchEmail(ctx, connection, clue.Email)
		if err != nil {
			return found, err
		}
		s.byEmail[key] = found
	}
	found.Evidence = unknown + found.Evidence
	return found, nil
}

func (s *search) matchEmail(ctx context.Context, connection, email string) (Suggestion, error) {
	if email == "" {
		return Suggestion{Match: None, Evidence: "The buyer's email is not known."}, nil
	}
	customers, err := s.db.CustomersByEmail(ctx, email, maxNamesakes+1)
	if err != nil || len(customers) > maxNamesakes {
		return Suggestion{Match: Several, Evidence: fmt.Sprintf("Over %d customers have this email.", maxNamesakes)}, err
	}
	var bought []store.Object
	for _, c := range customers {
		if c.Connection == connection {
			continue
		}
		objects, err := s.db.ObjectsOfCustomer(ctx, c.Connection, c.ID)
		if err != nil {
			return Suggestion{}, err
		}
		// A running purchase with no subject is a candidate too: it may be the one that moved.
		bought = append(bought, slices.DeleteFunc(objects, func(o store.Object) bool { return o.Subject == "" && !s.givesAccess(&o) })...)
	}
	if len(bought) == 0 {
		return Suggestion{Match: None, Evidence: "No subject's purchase at another connection has this email."}, nil
	}
	return s.weigh(ctx, ByEmail, "The same email bought", bought)
}

// weigh suggests a subject only if all the purchases are that one's.
func (s *search) weigh(ctx context.Context, match Match, lead string, purchases []store.Object) (Suggestion, error) {
	// The newest purchase stands for its subject.
	slices.SortFunc(purchases, func(a, b store.Object) int { return int(b.ID - a.ID) })
	var subjects, named []string
	for _, o := range purchases {
		if !slices.Contains(subjects, o.Subject) {
			subjects, named = append(subjects, o.Subject), append(named, held(o))
		}
	}
	if len(named) > maxNamed {
		named = append(named[:maxNamed], fmt.Sprintf("%d more", len(named)-maxNamed))
	}
	evidence := lead + " " + strings.Join(named, " and ") + "."
	switch {
	case len(subjects) > 1:
		return Suggestion{Match: Several, Evidence: evidence}, nil
	case subjects[0] == "":
		return Suggestion{Match: None, Evidence: evidence}, nil
	}
	subject, _, err := s.db.Subject(ctx, subjects[0])
	if !subject.ErasedAt.IsZero() {
		return Suggestion{Match: None, Evidence: evidence + " That subject was erased."}, err
	}
	return Suggestion{Subject: subjects[0], Match: match, Evidence: evidence}, err
}

func held(o store.Object) string {
	owner := "no subject"
	if o.Subject != "" {
		owner = "subject " + o.Subject
	}
	return fmt.Sprintf("%s at %s (%s)", ids.Purchase.Format(o.ID), o.Connection, owner)
}
