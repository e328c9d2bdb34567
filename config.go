package paidup

import "github.com/paidup-dev/paidup/internal/config"

// Config is all that Paidup needs. Write it in Go, or read it with [LoadConfig];
// the rules and defaults are those of paidup.toml. Secrets are given as they
// are, never as "env:NAME". The maps are keyed by names of your choice.
//
//	Database     string         // a SQLite file (default paidup.db), or a postgres:// URL
//	Connections  map[string]Connection
//	Features     map[string]Feature
//	Plans        map[string]Plan
//	Pushes       map[string]Push
//	Mail         Mail           // only for receipts, licence keys and notifications by mail
//	Notify       map[string]Channel
//	Licenses     Licenses       // only for licence keys
//	PublicURL    string         // where Handler is mounted, for notifications and the buyers' pages
//	TrustedProxies []string     // addresses or networks, such as "10.0.0.0/8", whose X-Forwarded-For is believed
//	Keys         map[string]Key // only for the routes under /v1/
//	MaxBodyBytes int64          // the largest delivery; default 1 MiB
//	PruneAfter   *time.Duration // how long finished events keep their payloads; default 90 days, 0 for ever
//	CheckoutConnection string // takes the new checkouts of a plan that several connections sell
//	Listen       string         // the address of "paidup serve"; the library opens no port
type Config = config.Config

// Connection is one provider account in one mode. The connection named NAME
// receives on POST /webhooks/NAME. It needs Provider, Mode and, but at an app store, WebhookSecrets.
//
//	Provider             string         // "polar", "stripe", "paddle", "lemonsqueezy", "appstore" or "googleplay"
//	Mode                 string         // "sandbox" or "live"; a database holds one mode
//	WebhookSecrets       []string       // all are tried, so that one can be rotated
//	StoreID              string         // required for Lemon Squeezy, and for no other
//	APIToken             string         // lets Paidup ask the provider; without it, webhooks alone decide
//	APIURL               string         // scheme and host; the default follows Mode
//	APIVersion           string         // overrides the version that this release pins
//	APIRequestsPerMinute int            // for all processes together; default half the provider's limit
//	SettleAfter          time.Duration  // how long the API may lag behind webhooks; default 2 minutes
//	PastDueGrace         *time.Duration // ends access that long after a renewal failed; default never
//	LapseAfter           *time.Duration // ends access that long after a period ended with no news; default never
//	SubjectMetadataKey   string         // the metadata key that names a purchase's subject
//	ReconcileEvery       *time.Duration // default 6 hours; 0 turns the schedule off
//	Receipts             bool           // mails the buyer once for each payment; needs Config.Mail
//	Tax                  string         // only for Stripe: "managed_payments", "automatic" or "none"
//
// The app stores have these in place of WebhookSecrets and APIToken.
//
//	BundleID, IssuerID, KeyID string   // App Store
//	AppID                     int64    // App Store; required when live
//	PrivateKey                string   // App Store; the text of the .p8 file
//	RootCertificate           string   // App Store; PEM, in place of Apple's; refused when live
//	PackageName               string   // Google Play
//	ServiceAccount            string   // Google Play; the text of the key file
//	PushAudience              string   // Google Play; the Pub/Sub subscription's audience
//	PushServiceAccount        string   // Google Play; the address that the subscription signs as
//	JWKSURL                   string   // Google Play; in place of Google's; refused when live
//	TestSubjects              []string // who gets access from test purchases when live; "all" is everybody
type Connection = config.Connection

// Push is a target: one of your own URLs, which is sent every change, signed by
// the Standard Webhooks specification.
//
//	URL     string   // http or https
//	Secrets []string // each is "whsec_" and the base64 of 24 to 64 bytes; all sign, so that one can be rotated
//	Events  []string // what it is sent; the default is "entitlements.changed" alone
//
// The other events are notices: "subscription.past_due", "subscription.recovered",
// "subscription.cancel_scheduled", "subscription.ended", "trial.ending",
// "alert.opened" and "alert.closed".
type Push = config.Push

// Channel is where operators are told when an alert opens or closes. Exactly one
// field is set. Notifications are sent by [Paidup.Run].
//
//	SlackURL   string   // the URL of an incoming webhook
//	DiscordURL string   // the URL of a channel's webhook
//	Email      []string // addresses; needs Config.Mail
type Channel = config.Channel

// Mail says how mail is sent. It needs From, and exactly one of SMTPURL and
// ResendAPIKey. The templates are text, not paths; docs/reference/configuration.md lists
// their fields.
//
//	From            string // such as "Acme <billing@example.com>"
//	ReplyTo         string // takes replies in place of From
//	SMTPURL         string // such as "smtps://user:password@smtp.example.com"
//	ResendAPIKey    string
//	ResendURL       string // scheme and host; the default is Resend's own
//	SubjectLine     string // for text/template
//	TextTemplate    string // for text/template
//	HTMLTemplate    string // for html/template
type Mail = config.Mail

// Licenses turns on licence keys. It needs Devices and a signing key.
//
//	Devices       string        // the limit whose holders are devices
//	SigningKeys   []string      // Ed25519 private keys in PKCS#8 and PEM; the first signs, and all are published
//	TokenLifetime time.Duration // how long a program works offline; default 30 days
//	Seller        string        // the name that buyers see; default the name in Mail.From
type Licenses = config.Licenses

// Feature declares something that a plan can give.
//
//	Type    string // "switch", "limit" or "meter"
//	Combine string // for a limit or a meter held through several purchases: "max" (the default) or "sum"
//	Resets  string // for a meter: "day", "week", "month", "year" or "never"
type Feature = config.Feature

// Plan gives features to whoever buys one of its products.
//
//	Features map[string]Value  // by the feature's name
//	Products map[string]Offers // by the connection's name
//	Default  bool              // every subject has at least this plan
//	Name     string            // for people
//	Group    string            // plans of which a subject needs just one; a second is not sold
//	AddOn    bool              // gives its features times its quantity, on top of all other plans
//	Trial    *Trial
//	License  bool              // its buyers get a key, and need no account; needs Config.Licenses
//	Lasts        time.Duration            // ends a one-time purchase that long after its payment
//	FeaturesLast map[string]time.Duration // the same, for single features
type Plan = config.Plan

// Trial is a plan's trial with no card, which [Paidup.StartTrial] begins.
//
//	Length   time.Duration
//	Quantity int64 // seats or units; the default is 1
type Trial = config.Trial

// Offers is a map[string][]string from an offer's name to the provider's ids for
// it. The first id is the one sold, and all give access. Names are free, though
// "monthly", "yearly" and "once" mean what they say.
type Offers = config.Offers

// Key is a bearer key for the HTTP API.
//
//	Secret string // 24 characters or more
//	Scope  string // "read", "app" or "admin"; each includes those before it
type Key = config.Key

// Value is what a plan gives of one feature: [On], [Limit], [Unlimited] or
// [Quantity]. The zero Value gives nothing.
type Value = config.Value

// On turns a switch on.
func On() Value { return config.On() }

// Limit gives n of a limit, or of a meter in each window.
func Limit(n int64) Value { return config.Limit(n) }

// Unlimited lifts a limit or a meter's allowance.
func Unlimited() Value { return config.Unlimited() }

// Quantity gives as much of a limit as the seats or units that were bought.
func Quantity() Value { return config.Quantity() }

// LoadConfig reads a paidup.toml, and resolves its "env:" and "file:" secrets and
// its relative paths, which start from the file's folder. The error names every
// problem with its key, line and remedy, and never quotes a secret.
func LoadConfig(path string) (Config, error) { return config.Load(path) }
