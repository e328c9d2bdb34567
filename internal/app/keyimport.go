package app

import "github.com/paidup-dev/paidup/internal/ops/keyimport"

// KeyImporter returns what brings over licence keys. Only the command line does that.
func (a *App) KeyImporter() keyimport.Importer {
	connections := map[string]keyimport.Connection{}
	for _, c := range a.connections {
		connections[c.name] = keyimport.Connection{Provider: c.provider, Budget: c.budget}
	}
	return keyimport.Importer{Licenses: a.Licenses, Connections: connections, Sleep: keyimport.Sleep}
}
