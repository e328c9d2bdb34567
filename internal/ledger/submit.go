package ledger

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"time"

	"github.com/google/uuid"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// StoreToken returns what a subject's app passes to a store with a purchase. It is a keyed hash, so
// a database that was restored makes the same one, and then knows whose the purchases with it are.
func (l *Ledger) StoreToken(ctx context.Context, subject string) (string, error) {
	if err := CheckSubject(subject); err != nil {
		return "", err
	}
	references, err := l.References(ctx)
	if err != nil {
		return "", err
	}
	const randomUUID = 4
	token := uuid.NewHash(hmac.New(sha256.New, references.secret), uuid.Nil, []byte(storeTokenKey(subject)), randomUUID).String()
	known, err := l.db.StoreTokenSubject(ctx, token)
	if known == "" && err == nil {
		err = l.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			if err := tx.Lock(ctx, storeTokenKey(token)); err != nil {
				return err
			}
			return tx.SaveStoreToken(ctx, token, subject)
		})
	}
	if err != nil {
		return "", err
	}
	// An earlier call may have stored the token, and then failed.
	waiting, err := l.db.ObjectsAwaiting(ctx, token)
	if err != nil {
		return "", err
	}
	return token, l.reviewAll(ctx, store.FromApp, waiting)
}

func storeTokenKey(text string) string { return ":store token " + text }

// findStoreToken goes by the newest token alone, known or not, so that the order of arrival decides nothing.
func (w *write) findStoreToken(ctx context.Context, r *row) (err error) {
	token := r.Facts.StoreToken.Value
	if token == "" || token == r.stored.Facts.StoreToken.Value && r.Minted != "" {
		return nil
	}
	r.Minted, err = w.tx.StoreTokenSubject(ctx, token)
	if err != nil || r.Minted != "" {
		return err
	}
	// Its subject may be asking for it just now. One of the two must see the other.
	if err := w.lock(ctx, storeTokenKey(token)); err != nil {
		return err
	}
	r.Minted, err = w.tx.StoreTokenSubject(ctx, token)
	return err
}

// Submit merges what a subject's app has handed in, with the read that began at began. The purchase
// becomes the subject's only if it is nobody else's. It returns the purchase, whoever owns it.
func (l *Ledger) Submit(ctx context.Context, connection, subject string, s provider.Submitted, began time.Time) (*store.Object, error) {
	if _, err := l.StoreToken(ctx, subject); err != nil {
		return nil, err
	}
	var r *row
	err := l.transact(ctx, connection, Origin{Source: store.FromApp}, func(ctx context.Context, w *write) (err error) {
		r, err = w.submit(ctx, s, began)
		if err == nil {
			r.submitter = subject
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &r.Object, nil
}

func (w *write) submit(ctx context.Context, s provider.Submitted, began time.Time) (*row, error) {
	proof := billing.Observation{Copies: []billing.Copy{s.Proof}}.Redate(w.tx.Now, time.Time{})
	if err := w.lockAll(ctx, []billing.Observation{proof, s.Read}); err != nil {
		return nil, err
	}
	r, err := w.observe(ctx, proof)
	if err != nil {
		return nil, err
	}
	if len(s.Read.Copies) == 0 {
		r.Reads.Want(w.tx.Now)
	} else if _, err := w.read(ctx, Read{Observation: s.Read, Began: began}); err != nil {
		return nil, err
	}
	if s.Proof.State == nil {
		return r, nil
	}
	before := r.Facts
	effect := r.Merge(proof.Copies[0], billing.Submitted)
	// A payment that the store has yet to show calls for a settled read.
	ahead := s.Proof.State.PeriodStart.After(r.State.PeriodStart)
	if effect.Changed() || ahead {
		r.Reads.Touch(w.tx.Now)
	}
	// An app may submit at every start, and only news is history.
	if effect.Changed() || r.Facts != before {
		w.record(r, entryFor(proof, billing.Submitted, effect))
	}
	return r, nil
}

// Acknowledged records how the acknowledgement of a purchase went. After a failure, it is tried again.
func (l *Ledger) Acknowledged(ctx context.Context, o store.Object, worked bool) error {
	return l.transact(ctx, o.Connection, Origin{Source: store.FromAcknowledgement}, func(ctx context.Context, w *write) error {
		r, err := w.storedRow(ctx, o)
		switch {
		case err != nil:
		case worked:
			w.mention(r, billing.Copy{Ref: r.Ref, Facts: billing.Facts{StoreFacts: billing.StoreFacts{Acknowledged: true}}})
		default:
			r.Reads.AcknowledgementFailed(w.tx.Now)
		}
		return err
	})
}
