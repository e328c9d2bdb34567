package cli

type licensesCommand struct {
	Import licensesImportCommand `cmd:"" help:"Bring over keys and their devices, from a CSV file or from a provider."`
}

func (*licensesCommand) Help() string {
	return `Example:

	paidup licenses import keys.csv --dry-run`
}
