package stripefake

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

const maxQuantity = 999_999

func badQuantity(param string) reply {
	return invalid("parameter_invalid_integer", param, "A quantity is a whole number up to 999999, and in a checkout 1 or more.")
}

func numberIn(form url.Values, field string) int64 {
	n, _ := strconv.ParseInt(form.Get(field), 10, 64)
	return n
}

// listIn reads a list in either of its forms, "name[]" and "name[0]".
func listIn(form url.Values, name string) []string {
	values := form[name+"[]"]
	for i := 0; form.Has(name + "[" + strconv.Itoa(i) + "]"); i++ {
		values = append(values, form.Get(name+"["+strconv.Itoa(i)+"]"))
	}
	return values
}

// entriesIn returns how the fields of each object in a list begin: "name[0]", "name[1]" and so on.
func entriesIn(form url.Values, name string) (entries []string) {
	for {
		entry := name + "[" + strconv.Itoa(len(entries)) + "]"
		if len(mapIn(form, entry)) == 0 {
			return entries
		}
		entries = append(entries, entry)
	}
}

// mapIn returns the values of "name[key]" by their keys.
func mapIn(form url.Values, name string) map[string]string {
	values := map[string]string{}
	for field := range form {
		if key, found := strings.CutPrefix(field, name+"["); found {
			values[strings.TrimSuffix(key, "]")] = form.Get(field)
		}
	}
	return values
}

// metadataIn joins the metadata of a session and of its subscription, since the books keep one for a sale.
func metadataIn(form url.Values) (books.Metadata, reply) {
	metadata := books.Metadata{}
	for _, name := range []string{"subscription_data[metadata]", "metadata"} {
		values := mapIn(form, name)
		for key, value := range values {
			if len(values) > 50 || utf8.RuneCountInString(key) > 40 || strings.ContainsAny(key, "[]") || utf8.RuneCountInString(value) > 500 {
				return nil, invalid("", name, "Metadata has up to 50 keys, of up to 40 characters and no brackets, with values of up to 500.")
			}
			metadata[key] = value
		}
	}
	return metadata, reply{}
}

// productIn returns the product whose price a field names, if it is on sale.
func productIn(form url.Values, field string, desk *books.Desk) (books.Product, reply) {
	product, known := desk.Product(form.Get(field))
	switch {
	case !form.Has(field):
		return product, required(field)
	case !known:
		return product, missing(http.StatusBadRequest, field)
	case !product.OnSale():
		return product, invalid("", field, "This price is archived; use an active one.")
	}
	return product, reply{}
}
