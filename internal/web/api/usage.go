package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// LimitPath is the part of a request that names a feature of a subject.
type LimitPath struct {
	SubjectPath
	Feature segment `path:"feature"`
}

func (p LimitPath) limit() store.Limit {
	return store.Limit{Subject: p.Subject.text(), Feature: p.Feature.text()}
}

// HolderPath is the part of a request that names a holder.
type HolderPath struct {
	LimitPath
	Holder segment `path:"holder" doc:"Percent-encoded; it may hold slashes."`
}

// HolderRequest is what can be said of a holder.
type HolderRequest struct {
	Label *string `json:"label,omitempty" doc:"For people, such as a name. Left out, the holder keeps the one that it has."`
}

type holderAnswer struct {
	Status int
	Body   usage.Holder
}

func (s *server) holderRoutes() {
	const holders = "/v1/subjects/{subject}/holders/{feature}"
	take := route{
		id: "take-holder", method: http.MethodPut, path: holders + "/{holder}", scope: App, status: http.StatusCreated,
		summary: "Give a holder one unit of a limit, if there is room",
	}
	op := s.operation(take)
	op.Responses["200"] = s.response("The holder was there already.", "application/json", usage.Holder{})
	register(s, take, op, func(ctx context.Context, in *struct {
		HolderPath
		Body *HolderRequest
	},
	) (*holderAnswer, error) {
		holder, added, err := s.Usage.Take(ctx, in.limit(), in.Holder.text(), orZero(in.Body).Label)
		if added {
			return &holderAnswer{http.StatusCreated, holder}, err
		}
		return &holderAnswer{http.StatusOK, holder}, err
	})

	handle(s, route{
		id: "get-holder", method: http.MethodGet, path: take.path, scope: App,
		summary: "One holder, and whether it is within the limit",
	}, func(ctx context.Context, in *HolderPath) (usage.Holder, error) {
		return s.Usage.Holder(ctx, in.limit(), in.Holder.text())
	})

	free := route{
		id: "free-holder", method: http.MethodDelete, path: take.path, scope: App, status: http.StatusNoContent,
		summary: "Free a holder's unit; a repeat changes nothing",
	}
	register(s, free, s.operation(free), func(ctx context.Context, in *HolderPath) (*struct{}, error) {
		_, err := s.Usage.Free(ctx, in.limit(), in.Holder.text())
		return &struct{}{}, err
	})

	handle(s, route{
		id: "list-holders", method: http.MethodGet, path: holders, scope: App,
		summary: "A limit, how much of it is taken, and its holders, oldest first",
	}, func(ctx context.Context, in *struct {
		LimitPath
		Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
		Size   int    `query:"limit" doc:"From 1 to 500; the default is 500."`
	},
	) (usage.Holders, error) {
		return s.Usage.Holders(ctx, in.limit(), in.Cursor, in.Size)
	})
}

func (s *server) meterRoutes() {
	const meters = "/v1/subjects/{subject}/usage"
	handle(s, route{
		id: "spend", method: http.MethodPost, path: meters, scope: App,
		summary: "Spend an amount of a meter, all of it or nothing",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Key  string `header:"Idempotency-Key" doc:"A repeat with the same key gets the first answer, for 35 days."`
		Body usage.SpendRequest
	},
	) (usage.Spending, error) {
		return s.Usage.Spend(ctx, in.Subject.text(), in.Key, in.Body)
	})
	// Only the document requires the key, since huma's refusal would not say what it is for.
	for _, p := range s.huma.OpenAPI().Paths[meters].Post.Parameters {
		p.Required = true
	}

	handle(s, route{
		id: "release", method: http.MethodPost, path: meters + "/release", scope: App,
		summary: "Give a spending back, once",
	}, func(ctx context.Context, in *struct {
		SubjectPath
		Body usage.ReleaseRequest
	},
	) (usage.Release, error) {
		return s.Usage.Release(ctx, in.Subject.text(), in.Body)
	})

	handle(s, route{
		id: "get-balance", method: http.MethodGet, path: meters + "/{feature}", scope: Read,
		summary: "How much of a meter is used, and what remains",
	}, func(ctx context.Context, in *LimitPath) (usage.Balance, error) {
		return s.Usage.Balance(ctx, in.limit())
	})
}
