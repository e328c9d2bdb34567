package polarfake

import "github.com/paidup-dev/paidup/internal/sandbox/books"

type customerBody struct {
	stamps
	Metadata         emptyObject `json:"metadata"`
	ExternalID       *string     `json:"external_id"`
	Email            string      `json:"email"`
	EmailVerified    bool        `json:"email_verified"`
	Type             string      `json:"type"`
	Name             *string     `json:"name"`
	BillingName      *string     `json:"billing_name"`
	BillingAddress   null        `json:"billing_address"`
	TaxID            null        `json:"tax_id"`
	OrganizationID   string      `json:"organization_id"`
	DeletedAt        instant     `json:"deleted_at"`
	FirstUserEventAt null        `json:"first_user_event_at"`
	AvatarURL        null        `json:"avatar_url"`
}

func customerOf(c books.Customer) customerBody {
	body := customerBody{
		stamps: stampsOf(c.Record), ExternalID: books.OrNull(c.ExternalID), Email: c.Email, Type: "individual",
		Name: books.OrNull(c.Name), BillingName: books.OrNull(c.Name), OrganizationID: organizationID, DeletedAt: instant(c.DeletedAt),
	}
	if c.Team {
		body.Type = "team"
	}
	return body
}

type customerStateBody struct {
	customerBody
	ActiveSubscriptions []stateSubscription `json:"active_subscriptions"`
	GrantedBenefits     emptyList           `json:"granted_benefits"`
	ActiveMeters        emptyList           `json:"active_meters"`
}

type stateSubscription struct {
	subscriptionCore
	Meters emptyList `json:"meters"`
}

func (v view) customerStateOf(c books.Customer) customerStateBody {
	body := customerStateBody{customerBody: customerOf(c), ActiveSubscriptions: []stateSubscription{}}
	for i := range v.Subscriptions {
		if s := &v.Subscriptions[i]; s.Customer.N == c.N && s.Live() {
			body.ActiveSubscriptions = append(body.ActiveSubscriptions, stateSubscription{subscriptionCore: summaryOf(*s).subscriptionCore})
		}
	}
	return body
}

// subscriptionCore is what every view of a subscription has.
type subscriptionCore struct {
	stamps
	Status             string         `json:"status"`
	Amount             int64          `json:"amount"`
	Currency           string         `json:"currency"`
	RecurringInterval  string         `json:"recurring_interval"`
	CurrentPeriodStart instant        `json:"current_period_start"`
	CurrentPeriodEnd   instant        `json:"current_period_end"`
	TrialStart         instant        `json:"trial_start"`
	TrialEnd           instant        `json:"trial_end"`
	CancelAtPeriodEnd  bool           `json:"cancel_at_period_end"`
	CanceledAt         instant        `json:"canceled_at"`
	StartedAt          instant        `json:"started_at"`
	EndsAt             instant        `json:"ends_at"`
	ProductID          string         `json:"product_id"`
	DiscountID         null           `json:"discount_id"`
	Metadata           books.Metadata `json:"metadata"`
	CustomFieldData    emptyObject    `json:"custom_field_data"`
}

// subscriptionSummary is a subscription as an order shows it.
type subscriptionSummary struct {
	subscriptionCore
	counts
	RecurringIntervalCount  int     `json:"recurring_interval_count"`
	CurrentMeterPeriodStart null    `json:"current_meter_period_start"`
	CurrentMeterPeriodEnd   null    `json:"current_meter_period_end"`
	EndedAt                 instant `json:"ended_at"`
	PastDueAt               instant `json:"past_due_at"`
	PauseAtPeriodEnd        bool    `json:"pause_at_period_end"`
	PausedAt                instant `json:"paused_at"`
	ResumesAt               null    `json:"resumes_at"`
	CustomerID              string  `json:"customer_id"`
	CheckoutID              string  `json:"checkout_id"`
	CancellationReason      null    `json:"customer_cancellation_reason"`
	CancellationComment     null    `json:"customer_cancellation_comment"`
}

func summaryOf(s books.Subscription) subscriptionSummary {
	item, since := s.Items[0], instant(s.StatusAt)
	interval, count := item.Interval()
	body := subscriptionSummary{
		subscriptionCore: subscriptionCore{
			stamps: stampsOf(s.Record), Status: string(s.Status), ProductID: item.ID, Metadata: s.Metadata,
			Amount: item.Net(), Currency: s.Currency, RecurringInterval: interval, StartedAt: instant(s.Created),
			CurrentPeriodStart: instant(s.PeriodStart), CurrentPeriodEnd: instant(s.PeriodEnd), TrialEnd: instant(s.TrialEnd),
		},
		counts: countsOf(item), RecurringIntervalCount: count, PastDueAt: instant(s.PastDueAt), PauseAtPeriodEnd: s.Scheduled == books.PauseLater,
		CustomerID: s.Customer.ID, CheckoutID: s.Checkout.ID,
	}
	if !s.TrialEnd.IsZero() {
		body.TrialStart = body.StartedAt
	}
	switch s.Status {
	case books.Ended:
		body.CanceledAt, body.EndsAt, body.EndedAt = since, since, since
	case books.TrialEnded:
		body.EndedAt = since
	case books.Paused:
		body.PausedAt = since
	default:
	}
	if s.Scheduled == books.Cancel || s.EndedBy == books.Expire {
		body.CancelAtPeriodEnd, body.CanceledAt, body.EndsAt = true, instant(s.ScheduledAt), body.CurrentPeriodEnd
	}
	return body
}

type subscriptionBody struct {
	subscriptionSummary
	Customer      customerBody       `json:"customer"`
	Product       productBody        `json:"product"`
	Discount      null               `json:"discount"`
	Prices        []priceBody        `json:"prices"`
	Meters        emptyList          `json:"meters"`
	PendingUpdate *pendingUpdateBody `json:"pending_update"`
}

type pendingUpdateBody struct {
	stamps
	counts
	AppliesAt instant `json:"applies_at"`
	ProductID *string `json:"product_id"`
}

func (v view) subscriptionOf(s books.Subscription) subscriptionBody {
	body := subscriptionBody{subscriptionSummary: summaryOf(s), Customer: customerOf(v.customer(s.Customer)), Product: v.productOf(s.Items[0].Product)}
	body.Prices = body.Product.Prices[:1]
	if len(s.Next) > 0 {
		body.PendingUpdate = &pendingUpdateBody{
			stamps: stamps{ID: uuidOf("update", s.ID), CreatedAt: instant(s.Updated)}, counts: countsOf(s.Next[0]), AppliesAt: body.CurrentPeriodEnd,
		}
		if s.Next[0].ID != s.Items[0].ID {
			body.PendingUpdate.ProductID = &s.Next[0].ID
		}
	}
	return body
}
