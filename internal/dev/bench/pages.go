package main

// memoryWithLargePages reads 20 pages of messages of 1 MB at once, each kind on a new emulator.
func (s *session) memoryWithLargePages() {
	const readers, messages = 20, 40
	for _, page := range []struct{ name, path string }{
		{"backlog pages", nativeAPI + "/subscriptions/plain/messages"},
		{"searches", nativeAPI + "/messages?q=a"},
		{"table pages", "/bigquery/v2/projects/" + project + "/datasets/bench/tables/messages/data"},
		{"backlog pages of the console", consolePages + "/subscriptions/plain/backlog"},
		{"topic pages of the console", consolePages + "/topics/plain"},
		{"table pages of the console", consolePages + "/tables/local.bench.messages"},
	} {
		s.onEmulator(plainOf(1_000_000), func(c *googleClient) float64 {
			c.subscribe("rows", c.id, object{"bigquery": object{"table": "local.bench.messages"}})
			oneAtATime.fill(c, messages)
			c.awaitBacklog("rows", 0)
			s.recordPeak(c.process, "20 "+page.name, 250, func() { shareCount(readers, readers, func(int) { c.get(page.path) }) })
			return 0
		})
	}
}
