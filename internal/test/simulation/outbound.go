package simulation

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/mailtest"
)

const pushSecret = "whsec_c2ltdWxhdGlvbi1wdXNoLXNlY3JldC0wMDAwMDAwMDA="

// targets maps each push target to the chance that it fails a push.
var targets = map[string]float64{"steady": 0.02, "flaky": 0.6}

// outside is what Paidup sends to.
type outside struct {
	// luck is apart from the run's own, so that what is sent out does not alter
	// the lives that a seed gives.
	luck   *rand.Rand
	resend *mailtest.Resend
	// pushed holds, by target and subject, the highest version taken.
	pushed map[[2]string]entitlements
}

func (r *run) configureOutside(cfg *config.Config, seed uint64) {
	r.outside = outside{
		luck: rand.New(rand.NewPCG(seed, 1)), resend: mailtest.NewResend("re_key", r.clock.Now),
		pushed: map[[2]string]entitlements{},
	}
	cfg.Mail = config.Mail{From: "billing@example.com", ResendAPIKey: "re_key", ResendURL: "http://127.0.0.1"}
	cfg.Pushes = map[string]config.Push{}
	for name := range targets {
		cfg.Pushes[name] = config.Push{URL: "http://127.0.0.1/" + name, Secrets: []string{pushSecret}}
	}
	if r.Notices {
		target := cfg.Pushes[noticeTarget]
		target.Events = append(topicNames[:], "entitlements.changed")
		cfg.Pushes[noticeTarget] = target
		r.notices = notices{sequences: map[string]int64{}, taken: map[string]bool{}, reminded: map[reminder]bool{}}
	}
}

func (r *run) unlucky(p float64) bool { return !r.ending && r.outside.luck.Float64() < p }

// sendOut takes a receipt, a notice or a push.
func (r *run) sendOut(req *http.Request) (*http.Response, error) {
	name := strings.TrimPrefix(req.URL.Path, "/")
	if name == "emails" {
		r.outside.resend.SetDown(r.unlucky(0.1))
		if r.unlucky(0.3) {
			r.Counts["mail failures"]++
			r.outside.resend.Fail([]mailtest.ResendFault{mailtest.FailAfterSending, mailtest.DropAfterSending, mailtest.RateLimited}[r.outside.luck.IntN(3)])
		}
		return r.outside.resend.RoundTrip(req)
	}

	answer := httptest.NewRecorder()
	var body struct {
		Type string
		Data json.RawMessage
	}
	r.must(json.NewDecoder(req.Body).Decode(&body))
	if i := slices.Index(topicNames[:], body.Type); i >= 0 {
		answer.Code = r.takeNotice(req.Header.Get("webhook-id"), topic(i), body.Data)
		return answer.Result(), nil
	}
	if r.unlucky(targets[name]) {
		r.Counts["push failures"]++
		answer.Code = http.StatusBadGateway
		return answer.Result(), nil
	}
	var push change
	r.must(json.Unmarshal(body.Data, &push))
	r.Counts["pushes"]++
	if key := [2]string{name, push.subject}; push.version > r.outside.pushed[key].version {
		r.outside.pushed[key] = push.entitlements
	}
	return answer.Result(), nil
}

// change is entitlements with their subject.
type change struct {
	subject string
	entitlements
}

func (c *change) UnmarshalJSON(text []byte) error {
	var named struct{ Subject string }
	err := json.Unmarshal(text, &named)
	c.subject = named.Subject
	return errors.Join(err, json.Unmarshal(text, &c.entitlements))
}

// checkTold holds each target and the feed to Paidup's last answers.
func (r *run) checkTold() {
	fed := map[string]entitlements{}
	var changes page[change]
	for r.call(http.MethodGet, "/v1/changes?after="+changes.NextCursor, &changes) && len(changes.Items) > 0 {
		for _, c := range changes.Items {
			if c.version <= fed[c.subject].version {
				r.failf(Told, "%s: the feed has version %d after %d", c.subject, c.version, fed[c.subject].version)
			}
			fed[c.subject] = c.entitlements
		}
	}
	for _, subject := range r.subjects {
		var now entitlements
		if !r.call(http.MethodGet, "/v1/subjects/"+subject+"/entitlements", &now) {
			continue
		}
		for who, last := range map[string]entitlements{
			"the feed": fed[subject], "the steady target": r.outside.pushed[[2]string{"steady", subject}],
			"the flaky target": r.outside.pushed[[2]string{"flaky", subject}],
		} {
			// Of a subject that Paidup has never seen, there is nothing to tell.
			if last != now && (now.version != 0 || last.version != 0 && last.access != now.access) {
				r.failf(Told, "%s has %v at version %d, but %s ends with %v at %d", subject, now.access, now.version, who, last.access, last.version)
			}
		}
	}
}
