package app

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/outbound/receipt"
)

// receiptWorker returns nil where the configuration sends no mail.
func receiptWorker(cfg config.Config, transport http.RoundTripper) (*receipt.Worker, error) {
	m := cfg.Mail
	worker := &receipt.Worker{From: m.From, ReplyTo: m.ReplyTo}
	var err error
	switch {
	case m.SMTPURL != "":
		worker.Sender, err = mail.NewSMTP(m.SMTPURL)
		if err != nil {
			return nil, config.Problem(cfg, err.Error(), "mail", "smtp_url")
		}
	case m.ResendAPIKey != "":
		worker.Sender = mail.NewResend(m.ResendAPIKey, m.ResendURL, transport)
	default:
		return nil, nil
	}
	worker.Layout, err = receipt.NewLayout(m.SubjectLine, m.TextTemplate, m.HTMLTemplate)
	if mistake, ok := errors.AsType[*receipt.LayoutError](err); ok {
		err = config.Problem(cfg, mistake.Message, "mail", mistake.Key)
	}
	return worker, err
}

func (a *App) targets() []string { return slices.Sorted(maps.Keys(a.Config.Pushes)) }

// addOutboundWorkers gives each target a worker, so that a dead one delays no other.
func (a *App) addOutboundWorkers(opts Options, now func() time.Time) {
	noticed := config.Catalog(a.Config).Notices.Names()
	for _, name := range a.targets() {
		target := a.Config.Pushes[name]
		endpoint := push.Endpoint{
			Target: name, URL: target.URL, Secrets: target.Secrets, Client: push.NewClient(opts.Transport),
			Serial: opts.Serial, Now: now, DB: a.DB, Log: a.Log,
		}
		a.jobs.AddEager("push "+name, &push.Worker{Endpoint: endpoint})
		if slices.Contains(noticed, name) {
			a.jobs.AddEager("notices "+name, &push.NoticeWorker{Endpoint: endpoint, Ledger: a.Ledger})
		}
	}
	if a.mail != nil {
		a.mail.DB, a.mail.Log = a.DB, a.Log
		a.jobs.AddEager("receipts", a.mail)
	}
}
