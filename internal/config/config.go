// Package config reads and checks Paidup's configuration, whether it comes from
// a TOML file or is written in Go.
package config

import "time"

// Config is all that Paidup needs to run. Each field has the name of its key in
// the file. Secrets are literal here: Load has resolved "env:" and "file:".
type Config struct {
	// Listen is the address of "paidup serve". The default is 127.0.0.1:8080,
	// and a port alone means every interface.
	Listen string
	// PublicURL is where people reach Paidup, for the links in notifications and for buyers of a licence.
	PublicURL string
	// TrustedProxies are the addresses and networks whose X-Forwarded-For is believed.
	TrustedProxies []string
	// Database is the path of a SQLite file, or a postgres:// URL. The default is
	// paidup.db.
	Database string
	// MaxBodyBytes is the largest delivery accepted. The default is 1 MiB.
	MaxBodyBytes int64
	// PruneAfter is how long the payloads of finished events are kept. The
	// default is 90 days; zero keeps them for ever.
	PruneAfter *time.Duration
	// CheckoutConnection takes the new checkouts of a plan that several sell.
	CheckoutConnection string

	Keys        map[string]Key
	Connections map[string]Connection
	Features    map[string]Feature
	Plans       map[string]Plan
	Pushes      map[string]Push
	Mail        Mail
	Notify      map[string]Channel
	Licenses    Licenses

	origin origin
}

// origin is what a Config remembers of its file. It is zero for one made in Go.
type origin struct {
	path           string
	places         *place
	withoutSecrets bool
	catalogOnly    bool
}

// HasSecrets is false only for a Config from LoadWithoutSecrets, which can
// not verify a delivery, call a provider, push or send mail.
func HasSecrets(c Config) bool { return !c.origin.withoutSecrets }

// Key is a bearer key for the HTTP API.
type Key struct {
	// Secret has 24 characters or more.
	Secret string
	// Scope is "read", "app" or "admin". Each includes those before it.
	Scope string
}

// Connection is one provider account in one mode.
type Connection struct {
	// Provider names the billing provider, such as "polar".
	Provider string
	// Mode is "sandbox" or "live".
	Mode string
	// WebhookSecrets are tried in turn, so that a secret can be rotated.
	WebhookSecrets []string
	// StoreID names the store, for a provider whose accounts have several.
	StoreID string
	// APIToken lets Paidup ask the provider. Without it, webhooks alone decide.
	APIToken string
	// APIURL is the API's scheme and host. The default follows Mode.
	APIURL string
	// APIVersion overrides the API version that this release pins.
	APIVersion string
	// APIRequestsPerMinute is shared by all processes. The default is half of the
	// provider's limit.
	APIRequestsPerMinute int
	// SettleAfter is how long the provider's API may lag behind its webhooks.
	// The default is two minutes.
	SettleAfter time.Duration
	// PastDueGrace ends access that long after a renewal failed. Without it,
	// access lasts until the provider ends the subscription.
	PastDueGrace *time.Duration
	// LapseAfter ends access that long after a period ended with no news.
	LapseAfter *time.Duration
	// SubjectMetadataKey is the metadata key that names a purchase's subject.
	SubjectMetadataKey string
	// ReconcileEvery is the time between reconciliations. The default is six
	// hours; zero turns the schedule off, the run at start included.
	ReconcileEvery *time.Duration
	// Receipts mails the buyer once for each payment. It needs Config.Mail.
	Receipts bool
	// Tax says who sees to sales tax, at a provider that offers a choice.
	Tax string

	// BundleID and AppID name an app in the App Store. AppID is Apple's number for it.
	BundleID string
	AppID    int64
	// IssuerID, KeyID and PrivateKey are an In-App Purchase key. PrivateKey is the text of its file.
	IssuerID, KeyID, PrivateKey string
	// RootCertificate, in PEM, is trusted in place of Apple's. A live connection refuses it.
	RootCertificate string

	// PackageName names an app in Google Play.
	PackageName string
	// ServiceAccount is the text of a service account's key file.
	ServiceAccount string
	// PushAudience and PushServiceAccount are those of the Pub/Sub subscription that pushes to Paidup.
	PushAudience, PushServiceAccount string
	// JWKSURL serves keys in place of Google's. A live connection refuses it.
	JWKSURL string

	// TestSubjects get access from an app store's test purchases on a live connection. "all" stands for everybody.
	TestSubjects []string
}

// Push is a target: one of the seller's own URLs, which is sent every change, or the notices that it asks for.
type Push struct {
	// URL is http or https. It may hold credentials, so treat it as a secret.
	URL string
	// Secrets each sign every push, so that one can be rotated. A secret is
	// "whsec_" and the base64 of 24 to 64 bytes.
	Secrets []string
	// Events lists what it is sent. The default is "entitlements.changed" alone.
	Events []string
}

// Channel is where operators are told of alerts. Exactly one field is set.
type Channel struct {
	// SlackURL and DiscordURL are webhook URLs. Whoever has one can post, so they are secrets.
	SlackURL, DiscordURL string
	// Email holds addresses. It needs Config.Mail.
	Email []string
}

// Mail says how mail is sent, and what receipts say. The zero Mail sends none.
type Mail struct {
	// From is the sender, such as "Acme <billing@example.com>".
	From string
	// ReplyTo takes the buyers' replies in place of From.
	ReplyTo string
	// SMTPURL names an SMTP server. Exactly one of it and ResendAPIKey is set.
	SMTPURL string
	// ResendAPIKey sends through Resend.
	ResendAPIKey string
	// ResendURL is the scheme and host of Resend's API. The default is its own.
	ResendURL string
	// SubjectLine, TextTemplate and HTMLTemplate replace the built-in
	// templates. They are text, not paths: Load has read the files.
	SubjectLine, TextTemplate, HTMLTemplate string
}

// Feature declares a switch, a limit or a meter.
type Feature struct {
	// Type is "switch", "limit" or "meter".
	Type string
	// Combine is "max" (the default) or "sum", and applies to limits and meters.
	Combine string
	// Resets is "day", "week", "month", "year" or "never", and a meter needs it.
	Resets string
}

// Plan gives features to whoever buys one of its products.
type Plan struct {
	// Default makes this plan the floor for every subject.
	Default  bool
	Features map[string]Value
	// Products holds the offers of each connection.
	Products map[string]Offers

	// Name is for people, and Group holds plans of which a subject needs just one.
	Name, Group string
	// AddOn gives its features times its quantity, on top of all other plans.
	AddOn bool
	Trial *Trial
	// License mails each buyer a key, and gives the purchase a subject of its own. It needs Config.Licenses.
	License bool
	// Lasts and FeaturesLast end what a one-time purchase gives, that long after its payment.
	Lasts        time.Duration
	FeaturesLast map[string]time.Duration
}

// Trial is one that needs no provider and no card.
type Trial struct {
	Length time.Duration
	// Quantity is the seats or units, and by default 1.
	Quantity int64
}

// Offers maps an offer's name to the provider's ids for it. The first id is the
// one sold, and all give access.
type Offers map[string][]string

// Value is what a plan gives of one feature. The zero Value gives nothing.
type Value struct {
	kind  valueKind
	count int64
}

type valueKind int

const (
	switchValue valueKind = iota + 1
	limitValue
	unlimitedValue
	quantityValue
)

// On turns a switch on.
func On() Value { return Value{kind: switchValue, count: 1} }

// Limit gives n of a limit.
func Limit(n int64) Value { return Value{kind: limitValue, count: n} }

// Unlimited lifts a limit.
func Unlimited() Value { return Value{kind: unlimitedValue} }

// Quantity gives as much of a limit as the seats or units that were bought.
func Quantity() Value { return Value{kind: quantityValue} }
