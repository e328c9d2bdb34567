// Package fakes lists the dialect of every provider. The conformance suite, the
// simulation and the emulator go by this list.
package fakes

import (
	"slices"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/googleplayfake"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
)

// All has one entry for each provider.
var All = slices.Concat(Web, Stores)

// Web lists the providers that have customers and receipts, and Stores the app stores.
var (
	Web    = []books.Maker{polarfake.Account, stripefake.Account, paddlefake.Account, lemonsqueezyfake.Account}
	Stores = []books.Maker{appstorefake.Account, googleplayfake.Account}
)

// Setup returns what every account of a fake has in common.
func Setup(newAccount books.Maker) books.Setup { return newAccount(books.Options{}).Setup() }

// Of returns a provider's fake, or nil.
func Of(provider string) books.Maker {
	newAccount, _ := books.Nth(All, 1+slices.IndexFunc(All, func(m books.Maker) bool { return Setup(m).Provider == provider }))
	return newAccount
}
