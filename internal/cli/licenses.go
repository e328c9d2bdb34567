package cli

type licensesCommand struct {
	Issue      licensesIssueCommand      `cmd:"" help:"Make a key for a subject, or for a licensed purchase."`
	List       licensesListCommand       `cmd:"" help:"List a subject's keys and devices."`
	Revoke     licensesRevokeCommand     `cmd:"" help:"End a key for good."`
	Token      licensesTokenCommand      `cmd:"" help:"Activate a machine that is never online, and print its token."`
	Import     licensesImportCommand     `cmd:"" help:"Bring over keys and their devices, from a CSV file or from a provider."`
	Keygen     licensesKeygenCommand     `cmd:"" help:"Write a new signing key, and print its public key."`
	PublicKeys licensesPublicKeysCommand `cmd:"" help:"Print the public keys that your program pins."`
}

func (*licensesCommand) Help() string {
	return `To free a device, use "paidup holders free".

Example:

	paidup licenses list org_42`
}
