package pricing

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

// digitsOf returns how many decimals a currency's minor unit stands for.
func digitsOf(code string) uint8 {
	if sent, differs := sentDigits[code]; differs {
		return sent
	}
	if usual, known := currency.GetDigits(code); known {
		return usual
	}
	return unknownDigits
}

// Format writes an amount in minor units, given its currency's code in upper
// case. It never rounds.
func Format(minor int64, code string) string { return FormatExact(big.NewRat(minor, 1), code) }

// FormatExact is Format for a decimal that may hold a fraction of the minor unit.
func FormatExact(minor *big.Rat, code string) string {
	sent := digitsOf(code)
	usual, known := currency.GetDigits(code)
	if !known {
		return strings.TrimSpace(code + "\u00a0" + decimal(minor, sent))
	}
	amount, _ := currency.NewAmount(decimal(minor, sent), code) // The number and the code are both valid.
	formatter := currency.NewFormatter(currency.NewLocale("en"))
	fraction, _ := minor.FloatPrec()
	formatter.MinDigits, formatter.MaxDigits = min(usual, sent), sent+uint8(fraction)
	return formatter.Format(amount)
}

func decimal(minor *big.Rat, digits uint8) string {
	unit := int64(1)
	for range digits {
		unit *= 10
	}
	fraction, _ := minor.FloatPrec()
	return new(big.Rat).Quo(minor, big.NewRat(unit, 1)).FloatString(int(digits) + fraction)
}

// Minor returns an amount in minor units, rounded down, given in parts of which perUnit make
// one whole unit. The currency's code is in upper case.
func Minor(parts, perUnit int64, code string) int64 {
	minor := big.NewInt(parts)
	for range digitsOf(code) {
		minor.Mul(minor, big.NewInt(10))
	}
	return minor.Quo(minor, big.NewInt(perUnit)).Int64()
}
