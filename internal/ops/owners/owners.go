// Package owners finds subjects for the purchases that have none, as after a move
// between providers. It only suggests: what assigns is a file that a person has reviewed.
package owners

import (
	"cmp"
	"context"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// Owners suggests subjects, and assigns a file's.
type Owners struct {
	DB     *store.DB
	Ledger *ledger.Ledger
}

// Ownerless is a purchase that would give access if it had a subject.
type Ownerless struct {
	Purchase   string   `json:"purchase"`
	Connection string   `json:"connection"`
	ProviderID string   `json:"provider_id"`
	Plans      []string `json:"plans"`
	Name       string   `json:"name,omitempty"`
	Email      string   `json:"email,omitempty"`
	Suggestion
}

// List returns every ownerless purchase, oldest first. clues may be nil.
func (s Owners) List(ctx context.Context, clues Clues) ([]Ownerless, error) {
	search, err := s.newSearch(ctx)
	if err != nil {
		return nil, err
	}
	list := []Ownerless{}
	for o, err := range s.DB.Unowned(ctx) {
		if err != nil {
			return nil, err
		}
		if !search.givesAccess(&o) {
			continue
		}
		found, err := search.describe(ctx, o, clues[o.ID])
		if err != nil {
			return nil, err
		}
		list = append(list, found)
	}
	return list, nil
}

// Suggest is List for one purchase, by Paidup's id for it.
func (s Owners) Suggest(ctx context.Context, purchase string) (Suggestion, error) {
	id, _ := ids.Purchase.Parse(purchase)
	o, err := s.DB.ObjectByID(ctx, id)
	if err != nil {
		return Suggestion{}, err
	}
	search, err := s.newSearch(ctx)
	if err != nil {
		return Suggestion{}, err
	}
	found, err := search.describe(ctx, o, Clue{})
	return found.Suggestion, err
}

func (s *search) describe(ctx context.Context, o store.Object, clue Clue) (Ownerless, error) {
	buyer, err := s.db.Customer(ctx, o.Connection, o.Facts.CustomerID)
	if err != nil {
		return Ownerless{}, err
	}
	found := Ownerless{Purchase: ids.Purchase.Format(o.ID), Connection: o.Connection, ProviderID: o.Ref.ID, Name: buyer.Name}
	found.Plans = append([]string{}, s.revision.Connections[o.Connection].Plans(&o.Object)...)
	// A file must not bring back what was erased.
	if buyer.ErasedAt.IsZero() {
		found.Email = cmp.Or(buyer.Email, clue.Email)
	}
	found.Suggestion, err = s.suggest(ctx, o.Connection, Clue{OldID: cmp.Or(o.Facts.ImportedFrom, clue.OldID), Email: found.Email})
	return found, err
}
