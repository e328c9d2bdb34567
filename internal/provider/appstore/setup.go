package appstore

const realSettings = `bundle_id = "com.example.app"
app_id = 1234567890 # App Information > Apple ID, in App Store Connect
issuer_id = "..." # Users and Access > Integrations > In-App Purchase
key_id = "..." # of a key made there
private_key = "file:.paidup/AuthKey_KEYID.p8" # that key, as it was downloaded
test_subjects = ["reviewer"] # when live: who gets access from a test purchase, as App Review must

Then, under App Information, have App Store Server Notifications of version 2
sent to https://<your host>/webhooks/appstore.`

func (c *client) Passed() []string {
	environments := "the sandbox"
	if c.live {
		environments = "production and the sandbox"
	}
	return []string{
		"The App Store took the In-App Purchase key, in " + environments + ".",
		"It delivered a test notification from " + environments + ", signed as this connection expects, and was answered with success.",
	}
}
