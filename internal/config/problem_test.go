package config_test

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
)

func TestOneMistakeGivesOneMessageWithItsKeyAndLine(t *testing.T) {
	t.Setenv("TEST_BLANK", " ")
	const (
		key  = "[keys.app]\nscope = 'app'\n"
		team = polar + features + "[plans.team]\n" // eight lines
	)
	edit := func(from, to string) string { return strings.Replace(polar, from, to, 1) }
	for _, tt := range []struct{ text, want string }{
		// Syntax.
		{"\nlisten = 127.0.0.1:80", `2: listen: this is not valid TOML at column`},
		{"listen = “:80”", `1: listen: column 10 has a curly quote`},
		{"listen =\u00a0':80'", `1: listen: column 9 has a curly quote or an invisible character`},
		{"listen = ':80'\rdatabase = 'x'", `1: listen: column 15 has a curly quote or an invisible character`},
		{"listen = ':80\r\n", `1: listen: the closing quote is missing`},
		{"prune_after = 90d", `1: prune_after: this is not valid TOML at column 17; write key = "value", with text and durations in quotes`},
		{`database = "C:\Users\me\paidup.db"`, `1: database: in double quotes a backslash starts an escape; put a Windows path`},
		{`database = "C:\temp\new.db"`, `1: database: has a control character; put a Windows path`},
		{key + `secret = "file:C:\temp\token"`, `3: keys.app.secret: the path has a control character; put a Windows path`},
		{"listen = ':80\n", `1: listen: the closing quote is missing`},
		{"[features\n", `1: a bracket, brace or comma is missing`},
		{"# caf\xe9\n", `1: this line is not UTF-8`},
		{polar + "mode = 'live'", `5: mode: this key or table is defined twice`},
		{polar + polar, `5: this key or table is defined twice`},

		// Unknown and missing keys, and wrong types.
		{edit("mode", "mod"), `3: connections.polar.mod: unknown key; did you mean "mode"?`},
		{edit("webhook_secrets", "WEBHOOK_SECRET"), `4: connections.polar.WEBHOOK_SECRET: unknown key; did you mean "webhook_secrets"?`},
		{strings.Replace(team, "[features]", "[feature]", 1) + "features.pro = true", `5: feature: unknown key; did you mean "features"?`},
		{"[features]\npro = { type = 'switch', colour = 1 }", `2: features.pro.colour: unknown key; remove it, or use "type", "combine" or "resets"`},
		{polar + "database = 'x.db'", `5: connections.polar.database: unknown key in this table; move it to the top`},
		{`"\u001b[2J" = 1`, `1: "\x1b[2J": unknown key`},
		{"\n" + edit("mode = 'sandbox'\n", ""), `2: connections.polar.mode: is missing; set it to "sandbox" or "live"`},
		{"[features.a]\ntype = 'limit'\n[features.b]", `3: features.b.type: is missing`},
		{edit("'sandbox'", "1"), `3: connections.polar.mode: cannot be a number; use text in quotes`},
		{"[[connections]]\nmode = 'live'", `1: connections: cannot be a list; use a table for each name, such as [connections.NAME]`},
		{"[features]\npro = 'switch'", `2: features.pro: cannot be text; use a table for each name`},
		{polar + "api_version = 2026-10-01", `5: connections.polar.api_version: cannot be a date or time; use text in quotes`},

		// Groups, add-ons, trials and terms.
		{"[plans.a]\ngroup = 'two words'", `2: plans.a.group: is not a valid name`},
		{"[plans.a]\nname = \"a\\nb\"", `2: plans.a.name: must be one line`},
		{"[plans.a]\ndefault = true\naddon = true", `3: plans.a.addon: the default plan is what add-ons add to`},
		{"[plans.a]\ntrial = '14d'", `2: plans.a.trial: cannot be text; use a table, such as { length = "14d" }`},
		{"[plans.a]\ntrial = { quantity = 5 }", `2: plans.a.trial.length: must be more than 0`},
		{"[plans.a]\ntrial = { length = '14d', seats = 5 }", `2: plans.a.trial.seats: unknown key`},
		{"[plans.a]\naddon = true\ntrial.length = '14d'", `3: plans.a.trial: the default plan and add-ons have no trial`},
		{"[plans.a]\nlasts = '0'", `2: plans.a.lasts: `},
		{"[plans.a]\ndefault = true\nlasts = '1d'", `3: plans.a.lasts: the default plan is held without a purchase`},
		{"[plans.a]\nfeatures_last.pro = '1d'", `2: plans.a.features_last.pro: is not one of this plan's features`},
		{"[features.pro]\ntype = 'switch'\n[plans.a]\nfeatures.pro = true\nlasts = '1d'\nfeatures_last.pro = '2d'", `6: plans.a.features_last.pro: must be more than 0 and no longer than the plan lasts`},

		// Top level.
		{"listen = true", `1: listen: cannot be true or false; use a host and port in quotes`},
		{"listen = 80800", `1: listen: "80800" is not a host and port`},
		{"listen = 'http://localhost'", `1: listen: "http://localhost" is not a host and port`},
		{"listen = ':65536'", `1: listen: ":65536" is not a host and port`},
		{"database = ''", `1: database: is empty; use the path of a SQLite file`},
		{"database = 'mysql://db/x'", `1: database: is not a database that Paidup can use`},
		{"database = 'sqlite:x.db'", `1: database: is not a database that Paidup can use`},
		{"database = ':memory:'", `1: database: is not a database that Paidup can use`},
		{"database = 'file:paidup.db'", `1: database: cannot read`},
		{"max_body_bytes = 0", `1: max_body_bytes: cannot be 0`},
		{"max_body_bytes = 1023", `1: max_body_bytes: 1023 is out of range`},
		{"max_body_bytes = 67108865", `1: max_body_bytes: 67108865 is out of range`},
		{"prune_after = 90", `1: prune_after: 90 has no unit`},
		{"prune_after = '3 months'", `1: prune_after: "3 months" is not a duration`},

		// Secrets and keys.
		{key, `1: keys.app.secret: is missing or blank`},
		{key + "secret = ' '", `3: keys.app.secret: is empty`},
		{key + "secret = '" + strings.Repeat("k", 23) + "'", `3: keys.app.secret: is shorter than 24 characters`},
		{key + "secret = 'env:TEST_UNSET'", `3: keys.app.secret: environment variable "TEST_UNSET" is not set`},
		{key + "secret = 'env:TEST_BLANK'", `3: keys.app.secret: environment variable "TEST_BLANK" is empty`},
		{key + "secret = 'env:'", `3: keys.app.secret: names no variable or file`},
		{key + "secret = '${PAIDUP_APPLICATION_API_KEY}'", `3: keys.app.secret: looks like a shell variable`},
		{"keys.z = { scope = 'app', secret = '" + secret + "' }\nkeys.a = { scope = 'read', secret = '" + secret + "' }", `2: keys.a.secret: is also the secret of keys.z`},

		// Connections.
		{edit("'sandbox'", "'prod'"), `3: connections.polar.mode: "prod" is not a mode; use "sandbox" or "live"`},
		{edit("'polar'", "''"), `2: connections.polar.provider: is missing`},
		{edit("['s']", "['s', '']"), `4: connections.polar.webhook_secrets: entry 2: is empty`},
		{edit("['s']", "[1]"), `4: connections.polar.webhook_secrets: is not text`},
		{polar + strings.NewReplacer(".polar", ".other", "sandbox", "live").Replace(polar), `7: connections.other.mode: is "live", but connections.polar is "sandbox"`},
		{polar + "api_token = ''", `5: connections.polar.api_token: is empty`},
		{polar + "api_url = 'api.example.com'", `5: connections.polar.api_url: is not an http or https URL`},
		{polar + "api_url = 'https://api.example.com/v1'", `5: connections.polar.api_url: has a path`},
		{polar + "api_url = 'https://u:p@api.example.com'", `5: connections.polar.api_url: has a user name or password`},
		{polar + "api_requests_per_minute = -1", `5: connections.polar.api_requests_per_minute: is negative`},
		{polar + "settle_after = '0'", `5: connections.polar.settle_after: cannot be 0`},
		{polar + "settle_after = '2d'", `5: connections.polar.settle_after: is out of range`},
		{polar + "lapse_after = 0", `5: connections.polar.lapse_after: 0 would cut off every payer`},
		{polar + "reconcile_every = '6s'", `5: connections.polar.reconcile_every: is too often`},
		{polar + "subject_metadata_key = 'id '", `5: connections.polar.subject_metadata_key: has white space`},

		// Names.
		{edit(".polar", ".'a/b'"), `1: connections."a/b": is not a valid name; use 1 to 64`},
		{"[plans.'..']", `1: plans."..": is not a valid name`},
		{"[plans.'']", `1: plans."": is not a valid name`},
		{"[plans." + strings.Repeat("p", 65) + "]", `1: plans.` + strings.Repeat("p", 65) + `: is not a valid name`},
		{"features.'pro.'.type = 'switch'", `1: features."pro.": is not a valid name`},
		{"keys.'a b' = { scope = 'app', secret = '" + secret + "' }", `1: keys."a b": is not a valid name`},
		{team + "products.polar.'per year' = 'y'", `9: plans.team.products.polar."per year": is not a valid name`},

		// The catalog.
		{"[features.pro]\ntype = 'switch'\ncombine = 'max'", `3: features.pro.combine: applies only to limits`},
		{"[features]\nn = {\n  type = 'limit',\n  combine = 'min',\n}", `4: features.n.combine: "min" is not a way to combine limits`},
		{team + "features = { seets = 1 }", `9: plans.team.features.seets: is not one of the features; did you mean "seats"?`},
		{team + "features.export = true", `9: plans.team.features.export: is not one of the features; add features.export`},
		{team + "products.Polar.once = 'p'", `9: plans.team.products.Polar: is not one of the connections; did you mean "polar"?`},
		{team + "features.pro = 1", `9: plans.team.features.pro: is a switch; use true or false`},
		{team + "features.seats = false", `9: plans.team.features.seats: is a limit; use a whole number`},
		{team + "features.seats = -1", `9: plans.team.features.seats: -1 is negative; use 0 or more, or "unlimited"`},
		{team + "features.seats = 1.5", `9: plans.team.features.seats: cannot be a decimal number`},
		{team + "features.seats = 'many'", `9: plans.team.features.seats: "many" is not a value`},
		{team + "default = true\nfeatures.seats = 'quantity'", `10: plans.team.features.seats: the default plan is held without a purchase`},
		{team + "default = true\n[plans.free]\ndefault = true", `11: plans.free.default: plans.team is the default already`},
		{team + "products.polar = 'p'", `9: plans.team.products.polar: cannot be text; use a table of offers`},
		{team + "products.polar.once = []", `9: plans.team.products.polar.once: has no product id`},
		{team + "products.polar.once = ['p', ' ']", `9: plans.team.products.polar.once: entry 2: is empty`},
		{team + "products.polar.once = 'p '", `9: plans.team.products.polar.once: "p " has white space around it`},
		{team + "products.polar.once = true", `9: plans.team.products.polar.once: is not a product id`},
		{team + "products.polar.Once = 'p'", `9: plans.team.products.polar.Once: only "once" in lower case`},
		{team + "products.polar.yearly = 'p'\nproducts.polar.monthly = 'p'", `10: plans.team.products.polar.monthly: "p" is already listed under plans.team.products.polar.yearly`},
		{team + "products.polar.once = 'p'\n[plans.pro]\nproducts.polar.once = 'p'", `11: plans.pro.products.polar.once: "p" is already listed under plans.team`},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, err := load(t, tt.text)
			wantError(t, err, "paidup.toml:"+tt.want)
			if err != nil && strings.Contains(err.Error(), "\n") {
				t.Errorf("more than one message:\n%v", err)
			}
		})
	}
}

func TestProblemsComeTogetherInLineOrder(t *testing.T) {
	_, err := load(t, "[plans.a]\r\nfeatures.x = 1\r\n[features.f]\r\ntype = 'flag'\r\n[keys.k]\r\nsecret = '''\r\nshort'''\r\nscope = 7\r\n")
	if err == nil {
		t.Fatal("no error")
	}
	var lines []string
	for message := range strings.Lines(err.Error()) {
		lines = append(lines, strings.Split(message, ":")[1])
	}
	if got := strings.Join(lines, " "); got != "2 4 6 8" {
		t.Errorf("lines = %s, want 2 4 6 8:\n%v", got, err)
	}
}

func TestErrorsNeverQuoteASecret(t *testing.T) {
	for _, text := range []string{
		polar + "api_token = SECRET",
		polar + `api_token = "SECRET`,
		polar + `api_token = "whsec_\QSECRET"`,
		polar + `api_token = "whsec_"QSECRET"`,
		polar + `api_token = "SECRET\nSECRET"`,
		polar + "api_token = ['SECRET']",
		polar + "api_token = 'env:SECRET'",
		polar + "api_tokn = 'SECRET'",
		polar + "SECRET==",
		polar + "api_url = 'https://me:SECRET@example.com'",
		polar + "api_url = 'https://example.com:SECRET'",
		polar + "settle_after = 'SECRET'",
		"keys.app = { scope = 'SECRET', secret = 'Zq7Xk' }",
		"database = 'mysql://me:SECRET@db/x'",
		"database = 'postgres://me:SECRET#1@db/x'",
		"database = 'host=db password=SECRET'",
		"listen = 'postgres://me:SECRET@db/x'",
	} {
		_, err := load(t, strings.ReplaceAll(text, "SECRET", secret))
		if err == nil {
			t.Errorf("accepted:\n%s", text)
			continue
		}
		// The TOML parser's own messages quote single characters, as U+0051 'Q'.
		for _, leak := range []string{"whsec", "Zq7", "Kp5", "U+0", "me:"} {
			if strings.Contains(err.Error(), leak) {
				t.Errorf("%q is in: %v", leak, err)
			}
		}
	}
}

func TestProblemPointsAtTheFileWhereThereIsOne(t *testing.T) {
	checked, err := config.Check(mustLoad(t, "\n"+polar))
	if err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"paidup.toml:3: connections.polar.provider: no":    config.Problem(checked, "no", "connections", "polar", "provider"),
		"paidup.toml:2: connections.polar.api_version: no": config.Problem(checked, "no", "connections", "polar", "api_version"),
		"paidup.toml: listen: 100% no":                     config.Problem(checked, "100% no", "listen"),
		"connections.polar.provider: no":                   config.Problem(config.Config{}, "no", "connections", "polar", "provider"),
	} {
		if err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
