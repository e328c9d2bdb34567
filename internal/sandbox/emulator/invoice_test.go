package emulator_test

import "testing"

func TestAnInvoiceHasAPage(t *testing.T) {
	t.Parallel()
	b := newBench(t, secret)
	b.buy("solo-o", "")
	route := "/v1/orders/" + b.state().Orders[0].ID + "/invoice"
	b.want(b.do("GET", route, ""), 404)
	b.want(b.do("POST", route, ""), 202)
	link := decode[struct{ URL string }](b.want(b.do("GET", route, ""), 200).body).URL
	b.want(b.do("GET", link, ""), 200, "Invoice 1", "$400.00")
	b.want(b.do("GET", link+"0", ""), 404, "no such invoice")
}
