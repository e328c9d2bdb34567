package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
)

// choose returns the value of a flag that may be left out where there is only
// one choice.
func choose(flag, given, what string, choices []string) (string, error) {
	switch {
	case slices.Contains(choices, given):
		return given, nil
	case given != "":
		return "", usagef("%s %q is not one of the %s: %s", flag, given, what, strings.Join(choices, ", "))
	case len(choices) == 1:
		return choices[0], nil
	}
	return "", usagef("add %s with one of the %s: %s", flag, what, strings.Join(choices, ", "))
}

// chooseConnection returns the value of a --connection flag.
func chooseConnection(cfg config.Config, given string) (string, error) {
	if len(cfg.Connections) == 0 {
		return "", config.Problem(cfg, "there are none; add one, such as [connections.polar]", "connections")
	}
	return choose("--connection", given, "connections", slices.Sorted(maps.Keys(cfg.Connections)))
}

// chooseOnWeb is chooseConnection for what no app store does, so one is chosen only by name or for want of another.
func chooseOnWeb(cfg config.Config, given string) (string, error) {
	web := slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.Connections)), func(name string) bool {
		p, err := app.Provider(cfg, name)
		return err == nil && p.IsStore()
	})
	if given != "" || len(web) == 0 {
		return chooseConnection(cfg, given)
	}
	return choose("--connection", given, "connections", web)
}

// chooseProduct returns a plan, and one of its products on a connection.
func chooseProduct(cfg config.Config, connection, plan string) (chosen, product string, err error) {
	products := map[string]string{}
	for name := range cfg.Plans {
		if _, id, ok := config.ProductFor(cfg, connection, name); ok {
			products[name] = id
		}
	}
	if len(products) == 0 {
		return "", "", config.Problem(cfg, fmt.Sprintf("no plan can be bought through connection %q; add products.%s to one", connection, connection), "plans")
	}
	chosen, err = choose("--plan", plan, "plans with products on "+connection, slices.Sorted(maps.Keys(products)))
	return chosen, products[chosen], err
}
