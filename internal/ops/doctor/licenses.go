package doctor

import (
	"maps"
	"slices"
	"strings"
)

// licenses finds what keeps a licensed plan's keys from its buyers.
func (e *exam) licenses() {
	licensed := slices.DeleteFunc(slices.Sorted(maps.Keys(e.cfg.Plans)), func(name string) bool {
		return !e.cfg.Plans[name].License || len(e.cfg.Plans[name].Products[e.name]) == 0
	})
	plans := strings.Join(licensed, " and ")
	if plans != "" && e.cfg.Mail.From == "" {
		e.add(Warning, "license_without_mail", "Add [mail]. Those who bought in the seven days before then get their keys too.",
			"Buyers of %s are mailed no licence key, and cannot replace a lost one, because the configuration has no [mail].", plans)
	}
	if plans != "" && e.cfg.PublicURL == "" {
		e.add(Warning, "license_without_public_url", "Set public_url to where buyers reach Paidup.",
			"The link to buy %s does not work, and a key's mail has no link to its devices, because public_url is not set.", plans)
	}
}
