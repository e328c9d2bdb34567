// Package fakes lists the fake of every provider. The conformance suite and the
// mixed simulation run over this list.
package fakes

import (
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/polartest"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
)

// All has one entry for each provider.
var All = []books.Maker{polartest.Account, stripefake.Account, paddlefake.Account, lemonsqueezyfake.Account}

// Setup returns what every account of a fake has in common.
func Setup(newAccount books.Maker) books.Setup { return newAccount(time.Now).Setup() }
