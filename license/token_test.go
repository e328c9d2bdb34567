package license_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/license"
)

func TestEachBadTokenHasItsOwnError(t *testing.T) {
	good := claims("laptop", start, day)
	token := sign("new", good)
	signature := token[strings.LastIndex(token, "."):]
	// The old trick: the public key as the secret of an HMAC.
	mac := hmac.New(sha256.New, signer("new")[32:])
	mac.Write([]byte(unsigned("HS256", "new", good)))

	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"good":                  {token, nil},
		"by the other key":      {sign("old", good), nil},
		"broken into lines":     {" " + token[:70] + "\r\n" + token[70:] + "\n", nil},
		"a slightly slow clock": {tokenAt(start.Add(5*time.Minute), day), nil},
		"its last second":       {tokenAt(start.Add(-day), day+time.Second), nil},
		"altered":               {unsigned("EdDSA", "new", claims("laptop", start, 999*day)) + signature, license.ErrAltered},
		"under another's kid":   {unsigned("EdDSA", "old", good) + signature, license.ErrAltered},
		"with no signature":     {unsigned("EdDSA", "new", good) + ".", license.ErrAltered},
		"cut short":             {token[:len(token)/2], license.ErrAltered},
		"empty":                 {"", license.ErrAltered},
		"a key by mistake":      {key, license.ErrAltered},
		"alg none":              {unsigned("none", "new", good) + ".", license.ErrAlgorithm},
		"HS256":                 {unsigned("HS256", "new", good) + "." + encode(mac.Sum(nil)), license.ErrAlgorithm},
		"an unknown kid":        {sign("stranger", good), license.ErrUnknownSigner},
		"another device":        {sign("new", claims("desktop", start, day)), license.ErrOtherDevice},
		"expired":               {tokenAt(start.Add(-day), day), license.ErrExpired},
		"with no exp":           {sign("new", `{"device":"laptop"}`), license.ErrExpired},
		"a clock set back":      {tokenAt(start.Add(5*time.Minute+time.Second), day), license.ErrClock},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			wantError(t, failure(p.Install(c.token)), c.want)
			if c.want != nil {
				wantError(t, failure(p.Check()), license.ErrNoLicense)
			}
		})
	}
}

func TestAStoredTokenIsJudgedAtEachCheck(t *testing.T) {
	p := activated(t)
	p.now = start.Add(-time.Hour)
	wantError(t, failure(p.Check()), license.ErrClock)
	p.now = start.Add(30 * day)
	wantError(t, failure(p.Check()), license.ErrExpired)
	p.now = start
	p.good(p.Check())
	p.config.Device = "desktop"
	p.restart()
	wantError(t, failure(p.Check()), license.ErrOtherDevice)
}

func TestAFeatureEndsOfflineAndStillCoversOlderBuilds(t *testing.T) {
	p, end := activated(t), start.Add(10*day)
	p.now = end.Add(-time.Second)
	l := p.good(p.Check())
	want(t, "before the end", [4]bool{l.Has("tracks"), l.Allows("tracks", 8), l.Allows("tracks", 9), l.Allows("exports", 1e9)}, [4]bool{true, true, false, true})

	p.now = end
	l = p.good(p.Check())
	want(t, "at the end", [3]bool{l.Has("tracks"), l.Allows("tracks", 1), l.Allows("exports", 1)}, [3]bool{})
	want(t, "until", l.Features["tracks"].Until, end)
	want(t, "an older build", l.Covers("tracks", end.Add(-time.Second)), true)
	want(t, "a later build", l.Covers("tracks", end), false)
	want(t, "ended before the token", l.Covers("updates", start.AddDate(-1, 0, 0)), true)
	want(t, "without end", l.Covers("pro", end.AddDate(50, 0, 0)), true)
	want(t, "never bought", l.Covers("cloud", time.Time{}), false)
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	seed := encode(signer("new").Seed())
	for i, c := range []struct {
		field  string
		change func(*license.Config)
	}{
		{"Store", func(c *license.Config) { c.Store = nil }},
		{"URL", func(c *license.Config) { c.URL = key }},
		{"URL", func(c *license.Config) { c.URL += "?key=" + key }},
		{"PublicKeys", func(c *license.Config) { c.PublicKeys = nil }},
		{"PublicKeys", func(c *license.Config) { c.PublicKeys = jwks() }},
		{"PublicKeys", func(c *license.Config) { c.PublicKeys = jwks("") }},
		{"PublicKeys", func(c *license.Config) {
			c.PublicKeys = []byte(strings.Replace(string(jwks("new")), `"x"`, `"d":"`+seed+`","x"`, 1))
		}},
	} {
		config := newProgram(t).config
		c.change(&config)
		_, err := license.New(config)
		if err == nil || !strings.Contains(err.Error(), "Config."+c.field) || strings.Contains(err.Error(), key) || strings.Contains(err.Error(), seed) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}
