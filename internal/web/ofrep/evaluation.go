package ofrep

import (
	"math"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Unlimited is the value of a limit that is unlimited, and the most that any limit
// is reported as. It fits the integer type of every SDK, and unlike -1 it needs no
// special case in "used < limit".
const Unlimited = math.MaxInt32

// Evaluation is one feature of a subject, as a flag.
type Evaluation struct {
	Key      string   `json:"key"`
	Value    any      `json:"value" doc:"A boolean for a switch; an integer for a limit, 2147483647 when unlimited."`
	Reason   string   `json:"reason" enum:"TARGETING_MATCH"`
	Metadata Metadata `json:"metadata"`
}

// Evaluations are all the features of a subject, in the order of their keys.
type Evaluations struct {
	Flags    []Evaluation `json:"flags" nullable:"false"`
	Metadata Metadata     `json:"metadata"`
}

// Metadata is what a flag's value cannot say.
type Metadata struct {
	Version   int64 `json:"version" doc:"That of the subject's entitlements."`
	Unlimited bool  `json:"unlimited,omitempty"`
}

// Failure is the protocol's error. SDKs answer it with the caller's default.
type Failure struct {
	Key     string `json:"key,omitempty" doc:"Absent where all flags were asked for."`
	Code    string `json:"errorCode"`
	Details string `json:"errorDetails" doc:"The cause and the remedy, for people."`
	status  int
}

// evaluate gives a feature that is not held the same reason as one that is: for
// DISABLED, SDKs drop the value and use the caller's default, which may be true.
func evaluate(e entitlement.Entitlements, key string) Evaluation {
	f := e.Features[key]
	flag := Evaluation{Key: key, Reason: "TARGETING_MATCH", Metadata: Metadata{Version: e.Version, Unlimited: f.Unlimited}}
	switch {
	case f.Unlimited:
		flag.Value = Unlimited
	case f.Limit != nil:
		flag.Value = min(*f.Limit, Unlimited)
	default:
		flag.Value = f.Granted
	}
	return flag
}
