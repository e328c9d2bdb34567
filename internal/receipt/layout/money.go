package layout

import (
	"math/big"
	"strings"

	"github.com/bojanz/currency"
)

// sentDigits lists the currencies whose minor unit, at Stripe and the providers
// built on it, is not ISO 4217's (https://docs.stripe.com/currencies). HUF and TWD
// are often shown without decimals, but come in hundredths as ISO has them.
var sentDigits = map[string]uint8{"ISK": 2, "UGX": 2, "MGA": 0}

const unknownDigits = 2

// money writes an amount in minor units for a reader. It never rounds.
func money(minor int64, code string) string {
	usual, known := currency.GetDigits(code)
	if !known {
		return strings.TrimSpace(code + "\u00a0" + decimal(minor, unknownDigits))
	}
	sent, differs := sentDigits[code]
	if !differs {
		sent = usual
	}
	amount, _ := currency.NewAmount(decimal(minor, sent), code) // The number and the code are both valid.
	formatter := currency.NewFormatter(currency.NewLocale("en"))
	formatter.MinDigits = min(usual, sent)
	return formatter.Format(amount)
}

func decimal(minor int64, digits uint8) string {
	unit := int64(1)
	for range digits {
		unit *= 10
	}
	return big.NewRat(minor, unit).FloatString(int(digits))
}
