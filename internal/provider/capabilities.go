package provider

import "github.com/paidup-dev/paidup/internal/core/fault"

// Capabilities are the calls that a provider's API serves. Any of them may be nil.
type Capabilities struct {
	// These keep entitlements right when a webhook is lost.
	Reader    Reader
	Lister    Lister
	Inspector Inspector

	// These are an app store's.
	Store        Store
	Acknowledger Acknowledger

	// A buyer waits for these.
	Seller    Seller
	Portal    Portal
	Changer   Changer
	Previewer Previewer
	Invoicer  Invoicer

	// These serve init, doctor and quote. Catalog also gives the prices that are stored.
	Catalog         ProductLister
	Registrar       Registrar
	Auditor         Auditor
	PolicyReader    PolicyReader
	DeliveryLog     DeliveryLog
	SettingsChecker SettingsChecker

	// This serves a seller who leaves the provider.
	LicenseLister LicenseLister
}

// Need returns the capability that pick chooses, or a fault that says why the
// connection cannot do what "to" names.
func Need[T comparable](p Provider, connection, to string, pick func(Capabilities) T) (T, error) {
	var none T
	switch {
	case pick(p.API()) != none:
		return pick(p.API()), nil
	case p.IsStore():
		return none, fault.New(fault.Conflict, "provider_unsupported", "connection %q cannot %s: %s does that itself, or in the app; use another connection", connection, to, p.Name)
	case pick(p.Supported) != none:
		return none, fault.New(fault.Conflict, "no_api_token", "connection %q cannot %s; set its api_token", connection, to)
	}
	return none, fault.New(fault.Conflict, "provider_unsupported",
		"connection %q cannot %s: Paidup does not do that with %s; use %s's own dashboard, or another connection", connection, to, p.Name, p.Name)
}

// IsStore reports whether the provider is an app store.
func (p Provider) IsStore() bool { return p.Supported.Store != nil }
