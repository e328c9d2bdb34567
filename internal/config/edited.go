package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// LoadCatalog returns the catalog in an edited configuration, for a look at what
// it would do. It needs no secret, database or template that the file names. A
// file with only features and plans keeps the connections of current.
func LoadCatalog(path string, current entitlement.Catalog) (entitlement.Catalog, error) {
	text, err := readText(path)
	if err != nil {
		return entitlement.Catalog{}, fmt.Errorf("%s: %w; name a TOML file that this user can read", path, err)
	}
	values, places, err := parse(path, text)
	if err != nil {
		return entitlement.Catalog{}, err
	}
	if len(values) == 0 {
		return entitlement.Catalog{}, fmt.Errorf("%s is empty; give it [features] and [plans], or start from a copy of the configuration", path)
	}

	partial := !slices.ContainsFunc(sortedKeys(values), func(key string) bool { return key != "features" && key != "plans" })
	if partial {
		connections := map[string]any{}
		for name, c := range current.Connections {
			connections[name] = map[string]any{"provider": c.Provider, "mode": c.Mode}
		}
		values["connections"] = connections
	}

	c, err := build(origin{path: path, places: places, withoutSecrets: true, catalogOnly: true}, values)
	catalog := Catalog(c)
	if partial {
		for name, conn := range catalog.Connections {
			conn.Rules = current.Connections[name].Rules
			catalog.Connections[name] = conn
		}
	}
	return catalog, err
}

// LoadForCatalog is LoadWithoutSecrets for a command that reads only features and plans,
// and so needs no database or template either.
func LoadForCatalog(path string) (Config, error) {
	return load(origin{path: path, withoutSecrets: true, catalogOnly: true})
}

// dropBeyondCatalog removes the settings that name what a catalog can do without.
func dropBeyondCatalog(values map[string]any) {
	delete(values, "database")
	mail, _ := values["mail"].(map[string]any)
	maps.DeleteFunc(mail, func(key string, _ any) bool { return strings.HasSuffix(key, "_template") })
}
