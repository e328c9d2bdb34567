package cli_test

import (
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// ownerless imports a purchase with no subject for each email, and returns the provider's ids.
func (s *site) ownerless(emails ...string) (purchases []string) {
	polar := s.connect()
	for _, email := range emails {
		c, err := polar.AddCustomer(books.Customer{Email: email})
		if err != nil {
			s.t.Fatal(err)
		}
		sold, err := polar.Sell(books.Sale{Items: books.Monthly.Times(7), Customer: c.ID})
		if err != nil {
			s.t.Fatal(err)
		}
		purchases = append(purchases, sold)
	}
	s.run("reconcile").want(0)
	return purchases
}

func TestEraseTakesABuyerAndKeepsNoEmail(t *testing.T) {
	s := newSite(t)
	purchases := s.ownerless("a@example.com", "b@example.com", "c@example.com")
	for _, buyer := range []string{"pur_1", "b@example.com", purchases[2]} {
		s.run("erase", "--buyer", buyer).want(0).shows("Customers erased 1")
	}
	for _, email := range []string{"a@example.com", "b@example.com", "c@example.com"} {
		s.run("erase", "--buyer", email).want(1).shows("nothing was erased")
		s.run("entitlements", email).want(0).shows("never seen")
	}
}

func TestEraseTakesASubjectWhateverItLooksLike(t *testing.T) {
	s := newSite(t)
	s.ownerless("a@example.com")
	for _, subject := range []string{"new@example.com", "pur_1"} {
		s.run("erase", subject).want(0).shows("Subject "+subject, "Customers erased 0", "--buyer")
		s.run("assign", "pur_1", subject, "--unless-erased", "--reason", "x").want(1).shows("was erased")
	}
	s.run("assign", "pur_1", "e@example.com", "--reason", "x").want(0).shows("looks like a buyer")
}

func TestCorrectionsSayWhatElseTheyDid(t *testing.T) {
	s := newSite(t)
	s.ownerless("a@example.com")
	s.run("assign", "pur_1", "acme", "--from=", "--reason", "x").want(0)
	s.run("assign", "pur_1", "beta", "--from=", "--reason", "x").want(1).shows("now belongs to acme, so nothing was done")
	s.run("erase", "gone").want(0)
	s.run("assign", "pur_1", "gone", "--unless-erased", "--reason", "x").want(1).shows("would erase the purchase's buyer")
	s.run("assign", "pur_1", "gone", "--reason", "x").want(0).shows(`taken from "acme"`, "now erased too")

	s.run("grants", "add", "z@example.com", "--plan", "team", "--reason", "x").want(0).shows("looks like a buyer", "revoke gr_1")
	s.run("grants", "revoke", "gr_1").want(0)
	s.run("grants", "revoke", "gr_1").want(0).shows("revoked already")
}
