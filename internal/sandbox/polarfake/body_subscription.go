package polarfake

import "cmp"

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
	OrganizationID   id          `json:"organization_id"`
	DeletedAt        instant     `json:"deleted_at"`
	FirstUserEventAt null        `json:"first_user_event_at"`
	AvatarURL        null        `json:"avatar_url"`
}

func (f *Fake) customerBody(c *customer) customerBody {
	body := customerBody{
		stamps: c.stamps(), ExternalID: orNull(c.externalID), Email: c.address(), Type: "individual",
		Name: orNull(c.name), BillingName: orNull(c.name), OrganizationID: f.organizationID, DeletedAt: c.deletedAt,
	}
	if c.team {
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

func (f *Fake) customerStateBody(c *customer) customerStateBody {
	body := customerStateBody{customerBody: f.customerBody(c), ActiveSubscriptions: []stateSubscription{}}
	for _, s := range c.subscriptions {
		if s.live() {
			body.ActiveSubscriptions = append(body.ActiveSubscriptions, stateSubscription{subscriptionCore: s.core()})
		}
	}
	return body
}

// subscriptionCore is what every view of a subscription has.
type subscriptionCore struct {
	stamps
	Status             string      `json:"status"`
	Amount             int64       `json:"amount"`
	Currency           string      `json:"currency"`
	RecurringInterval  Interval    `json:"recurring_interval"`
	CurrentPeriodStart instant     `json:"current_period_start"`
	CurrentPeriodEnd   instant     `json:"current_period_end"`
	TrialStart         instant     `json:"trial_start"`
	TrialEnd           instant     `json:"trial_end"`
	CancelAtPeriodEnd  bool        `json:"cancel_at_period_end"`
	CanceledAt         instant     `json:"canceled_at"`
	StartedAt          instant     `json:"started_at"`
	EndsAt             instant     `json:"ends_at"`
	ProductID          string      `json:"product_id"`
	DiscountID         null        `json:"discount_id"`
	Metadata           Metadata    `json:"metadata"`
	CustomFieldData    emptyObject `json:"custom_field_data"`
}

func (s *subscription) core() subscriptionCore {
	body := subscriptionCore{
		stamps: s.stamps(), Status: s.status, ProductID: s.product.ID, Metadata: s.metadata,
		Amount: s.product.price(s.quantity), Currency: s.product.Currency, RecurringInterval: s.product.Interval,
		CurrentPeriodStart: s.periodStart, CurrentPeriodEnd: s.periodEnd, TrialEnd: s.trialEnd,
		CancelAtPeriodEnd: s.cancelAtPeriodEnd, CanceledAt: s.canceledAt, StartedAt: s.startedAt, EndsAt: s.endsAt,
	}
	if s.trialEnd != 0 {
		body.TrialStart = s.startedAt
	}
	return body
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
	CustomerID              id      `json:"customer_id"`
	CheckoutID              id      `json:"checkout_id"`
	CancellationReason      null    `json:"customer_cancellation_reason"`
	CancellationComment     null    `json:"customer_cancellation_comment"`
}

func (s *subscription) summary() subscriptionSummary {
	return subscriptionSummary{
		subscriptionCore: s.core(), counts: s.product.counts(s.quantity), RecurringIntervalCount: 1,
		EndedAt: s.endedAt, PastDueAt: s.pastDueAt, PauseAtPeriodEnd: s.pauseAtPeriodEnd, PausedAt: s.pausedAt,
		CustomerID: s.customer.id, CheckoutID: s.checkoutID,
	}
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

// subscriptionBody shows the customer as of the given moment.
func (f *Fake) subscriptionBody(s *subscription, at instant) subscriptionBody {
	body := subscriptionBody{
		subscriptionSummary: s.summary(), Customer: f.customerBody(asOf(s.customer, at)), Product: f.productBody(s.product),
	}
	body.Prices = body.Product.Prices[:1]
	if u := s.pending; u != nil {
		body.PendingUpdate = &pendingUpdateBody{
			stamps: stamps{ID: u.id, CreatedAt: u.createdAt}, counts: cmp.Or(u.product, s.product).counts(u.quantity), AppliesAt: s.periodEnd,
		}
		if u.product != nil {
			body.PendingUpdate.ProductID = &u.product.ID
		}
	}
	return body
}
