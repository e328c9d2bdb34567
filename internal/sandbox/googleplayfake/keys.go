package googleplayfake

import (
	"crypto/rsa"
	"encoding/base64"
	"math/big"
	"sync"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// The keys guard nothing. They are fixed so that a key file written by one process suits the fake
// in another, and none is worked out before its first use.
var (
	accountKey = keyOf(
		"5QyMqQgySJH1Cs/rM8j731abEiNmUrlTaI+qjpbQNjUnCYUWZk63sUGzDybAxX0EHdWxLtseN+QWFb9XlSnfEbjBw9PmSlWhAk0gUxZXE8rCTvJ15BDz+I0O+zpHZWpW969Jt6Nf6XsnBFyzbOaQ4Oi1ICRT32Dd1at6gXOvUcE=",
		"2iXd99QNrqkzOTtbahGcndVJnaFlgxciOR1XfqICimj0A7EU5J3EaZLkYnoLG2Hv0jY/g5fQTmqBjSvWTkDtt77LigHRMkKJv4JWuvS6+hluw9TH5O9ezozQ4TWDuA9dOjRYNWcHt550/hAhxlUgWuOmm/jRVbVqCW60zQj+2Yc=",
	)
	pushKeys = []func() *rsa.PrivateKey{
		keyOf(
			"61hauicvCm9jTt5vtZc84c2iyizPh0dtS6bBQCAXpve0Gf+KY2P+rjnLZGjzZ3dZ38bzCKdJ9dviW2jNMDYf5x+/JhlgyC9OefFXQFJgNK4zDGinLmeZt78BtCNYI6unpQsASyye7R+rGTZy3fm7Kq/rmXZiTSHnqvY14oZ+wG0=",
			"xTNQ0O5kCZdMzLFRcImzscoaKbqmqzDK9IuHKk7L04jIGZofKCEcN5UPmMn/V5wynAwLI5cPvL+X8GkZjcyV0E504nsRQE/IKi1t9svKhVA4i9pzid234sBYyWFVKiYuww4bF+VXngeQArROmsaBzFQERvq54+Ahl9RqijA1hi8=",
		),
		keyOf(
			"7aux4FaV37GNKdej4QwFldXIpyaSodvd07Pf0QVBk3SuKknTr5Ds9Xu082Zv954QRDYsUv1daXNOa3qsZ+/ViXYfER/g+76TUroCnMSM7HKs/24zCk7YwBtO0qmzccdHhxitjqoAE2XmHaJwtU/uYrD34NpZaaS/IJlRXWk6BPk=",
			"217W1/14wdMxjEykh9hnBs2qld4doK8A0BGsMDwdv9+dU66iv1/tkGvju0T6pBcl9tuDAsHq9BSWbODtJWV5iIVnUgPd3CKVz5+91X0XIirEzsjfjKiwP6rFl1aU4p1Q3q56knvKdhtb7TEAp0sCUAc5tF02Kp9Vc+fTgJvcJNc=",
		),
	}
)

// keyOf takes a key's two primes, in base64.
func keyOf(first, second string) func() *rsa.PrivateKey {
	return sync.OnceValue(func() *rsa.PrivateKey {
		const exponent = 65537
		p := new(big.Int).SetBytes(books.Must(base64.StdEncoding.DecodeString(first)))
		q := new(big.Int).SetBytes(books.Must(base64.StdEncoding.DecodeString(second)))
		one := big.NewInt(1)
		totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
		key := &rsa.PrivateKey{
			PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: exponent},
			D:         new(big.Int).ModInverse(big.NewInt(exponent), totient), Primes: []*big.Int{p, q},
		}
		key.Precompute()
		return key
	})
}

func keyID(key *rsa.PrivateKey) string { return PurchaseID(string(key.N.Bytes()))[:40] }
