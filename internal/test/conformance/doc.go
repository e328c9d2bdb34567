// Package conformance holds the tests that every provider must pass. They state
// customers' lives in neutral words, have each fake in [fakes.All] act them out,
// and deliver the webhooks to the real Paidup in every order and with repeats.
package conformance
