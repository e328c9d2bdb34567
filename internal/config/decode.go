package config

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// decodeConfig names every key of the file. It only turns TOML into Go values;
// the rules are in Check, so that they hold for a Config made in Go too.
func decodeConfig(t *table) Config {
	defer t.refuseUnknown()
	c := Config{
		Listen:             t.listen("listen"),
		PublicURL:          t.serverSetting("public_url", t.text("public_url")),
		TrustedProxies:     t.texts("trusted_proxies"),
		Database:           t.database("database"),
		MaxBodyBytes:       t.positive("max_body_bytes"),
		PruneAfter:         t.duration("prune_after"),
		CheckoutConnection: t.text("checkout_connection"),
	}
	t.topKeys = slices.Clone(t.known)
	c.Keys = sections(t, "keys", decodeKey)
	c.Connections = sections(t, "connections", decodeConnection)
	c.Features = sections(t, "features", decodeFeature)
	c.Plans = sections(t, "plans", decodePlan)
	c.Pushes = sections(t, "pushes", decodePush)
	c.Mail = decodeMail(t.table("mail", "a table, written [mail]"))
	c.Notify = sections(t, "notify", decodeChannel)
	c.Licenses = decodeLicenses(t.table("licenses", "a table, written [licenses]"))
	return c
}

func (t *table) listen(key string) string {
	if _, isNumber := t.values[key].(int64); isNumber {
		return t.id(key)
	}
	address, _ := typed[string](t, key, `a host and port in quotes, such as "`+defaultListen+`"`)
	return t.serverSetting(key, address)
}

// id takes a provider's id, which may be a number.
func (t *table) id(key string) string {
	if _, isNumber := t.values[key].(int64); isNumber {
		return strconv.FormatInt(t.positive(key), 10)
	}
	return t.setting(key)
}

func decodeKey(t *table) Key {
	return Key{Secret: t.secret("secret"), Scope: t.text("scope")}
}

func decodeConnection(t *table) Connection {
	return Connection{
		Provider:             t.text("provider"),
		Mode:                 t.setting("mode"),
		WebhookSecrets:       t.secrets("webhook_secrets"),
		StoreID:              t.id("store_id"),
		APIToken:             t.secret("api_token"),
		APIURL:               t.text("api_url"),
		APIVersion:           t.text("api_version"),
		APIRequestsPerMinute: int(min(t.positive("api_requests_per_minute"), math.MaxInt)),
		SettleAfter:          t.positiveDuration("settle_after"),
		PastDueGrace:         t.duration("past_due_grace"),
		LapseAfter:           t.duration("lapse_after"),
		SubjectMetadataKey:   t.text("subject_metadata_key"),
		ReconcileEvery:       t.duration("reconcile_every"),
		Receipts:             t.flag("receipts"),
		Tax:                  t.text("tax"),
		BundleID:             t.setting("bundle_id"),
		AppID:                t.positive("app_id"),
		IssuerID:             t.setting("issuer_id"),
		KeyID:                t.setting("key_id"),
		PrivateKey:           t.secretIn("private_key", readSecret),
		RootCertificate:      t.secretIn("root_certificate", readSecret),
		PackageName:          t.setting("package_name"),
		ServiceAccount:       t.secretIn("service_account", readSecret),
		PushAudience:         t.setting("push_audience"),
		PushServiceAccount:   t.setting("push_service_account"),
		JWKSURL:              t.text("jwks_url"),
		TestSubjects:         t.texts("test_subjects"),
	}
}

func decodePush(t *table) Push {
	p := Push{URL: t.secret("url"), Secrets: t.secrets("secrets"), Events: t.texts("events")}
	// In a Config, none would mean the default.
	if _, written := t.get("events"); written && len(t.list("events")) == 0 {
		t.fail("events", "is empty; list what the target is sent, or leave the key out for pushes alone")
	}
	return p
}

func decodeMail(t *table) Mail {
	defer t.refuseUnknown()
	return Mail{
		From:         t.text("from"),
		ReplyTo:      t.text("reply_to"),
		SMTPURL:      t.secret("smtp_url"),
		ResendAPIKey: t.secret("resend_api_key"),
		ResendURL:    t.text("resend_url"),
		SubjectLine:  t.text("subject_line"),
		TextTemplate: t.template("text_template"),
		HTMLTemplate: t.template("html_template"),
	}
}

func decodeFeature(t *table) Feature {
	return Feature{Type: t.text("type"), Combine: t.text("combine"), Resets: t.text("resets")}
}

func decodePlan(t *table) Plan {
	return Plan{
		Default:  t.flag("default"),
		Features: each(t.table("features", "a table, such as { pro = true, projects = 3 }"), decodeValue),
		Products: each(t.table("products", `offers for each connection, such as products.polar = { monthly = "<id>" }`), decodeOffers),
		Name:     t.text("name"), Group: t.text("group"), AddOn: t.flag("addon"), Trial: decodeTrial(t), Lasts: t.positiveDuration("lasts"),
		FeaturesLast: each(t.table("features_last", `a table, such as { updates = "365d" }`), (*table).positiveDuration),
		License:      t.flag("license"),
	}
}

func decodeTrial(plan *table) *Trial {
	t := plan.table("trial", `a table, such as { length = "14d" }`)
	if t.values == nil {
		return nil
	}
	defer t.refuseUnknown()
	return &Trial{Length: t.positiveDuration("length"), Quantity: t.positive("quantity")}
}

func decodeValue(t *table, feature string) Value {
	const want = `true, false, a whole number, "unlimited" or "quantity"`
	switch raw := t.values[feature].(type) {
	case bool:
		if raw {
			return On()
		}
		return Value{kind: switchValue}
	case int64:
		return Limit(raw)
	case string:
		switch normalWord(raw) {
		case "unlimited":
			return Unlimited()
		case "quantity":
			return Quantity()
		}
		t.fail(feature, shown(raw)+" is not a value; use "+want+", with quotes on the last two only")
	default:
		t.wrongType(feature, want)
	}
	return Value{}
}

func decodeOffers(t *table, connection string) Offers {
	return each(t.table(connection, `a table of offers, such as { monthly = "<id>" }`), decodeProductIDs)
}

func decodeProductIDs(t *table, offer string) []string {
	var ids []string
	for _, entry := range t.list(offer) {
		switch id := entry.(type) {
		case string:
			ids = append(ids, t.fromEnv(offer, id))
		case int64: // Some providers' ids are numbers.
			ids = append(ids, strconv.FormatInt(id, 10))
		default:
			t.fail(offer, "is not a product id; use an id in quotes, or a list of them")
			return nil
		}
	}
	return ids
}

func normalWord(s string) string { return strings.ToLower(strings.TrimSpace(s)) }
