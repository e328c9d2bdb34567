package googleplayfake

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// memory holds the dialect's fields of the same names.
type memory struct {
	Last         map[int]books.Subscription
	Successions  map[int][]rememberedSuccession
	Acknowledged map[string]rememberedAcknowledgement
}

type rememberedSuccession struct {
	Before                 books.Subscription
	At                     time.Time
	Resubscribed, Deferred bool
}

type rememberedAcknowledgement struct {
	At      time.Time
	Account string
}

func (d *dialect) Memory() json.RawMessage {
	m := memory{d.last, map[int][]rememberedSuccession{}, map[string]rememberedAcknowledgement{}}
	for n, successions := range d.successions {
		for _, s := range successions {
			m.Successions[n] = append(m.Successions[n], rememberedSuccession{s.before, s.at, s.resubscribed, s.deferred})
		}
	}
	for purchaseToken, a := range d.acknowledged {
		m.Acknowledged[purchaseToken] = rememberedAcknowledgement{a.at, a.account}
	}
	return books.JSON(m)
}

func (d *dialect) Recall(saved json.RawMessage) error {
	var m memory
	err := json.Unmarshal(saved, &m)
	maps.Copy(d.last, m.Last)
	for n, successions := range m.Successions {
		for _, s := range successions {
			d.successions[n] = append(d.successions[n], succession{before: s.Before, at: s.At, resubscribed: s.Resubscribed, deferred: s.Deferred})
		}
	}
	for purchaseToken, a := range m.Acknowledged {
		d.acknowledged[purchaseToken] = acknowledgement{at: a.At, account: a.Account}
	}
	return err
}

func (d *dialect) Succession(s books.State, purchase string) (ids []string, acknowledged bool) {
	for _, purchaseToken := range d.tokens(s, purchase) {
		ids = append(ids, PurchaseID(purchaseToken))
		_, acknowledged = d.acknowledged[purchaseToken]
	}
	return ids, acknowledged
}
