package googleplay

const realSettings = `package_name = "com.example.app"
service_account = "file:.paidup/play.json" # the JSON key of one that you invited in Play Console
push_audience = "https://<your host>/webhooks/googleplay"
push_service_account = "push@<project>.iam.gserviceaccount.com"
test_subjects = ["tester"] # when live: who gets access from a licence tester's purchase

Then name a Pub/Sub topic for real-time developer notifications in Play Console, and give it
a push subscription to that audience, which authenticates as push_service_account.`

func (c *client) Passed() []string {
	return []string{
		"The keys that sign notifications were fetched. No notification was sent: Play Console has a button for that.",
		"Google Play let the service account list the voided purchases of " + c.packageName + ", and did not deny it the right to acknowledge.",
	}
}
