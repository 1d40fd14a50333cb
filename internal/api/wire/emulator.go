package wire

import "time"

// Clock is the emulator's time.
type Clock struct {
	Now time.Time `json:"now"`
}

// ReadClock names the project whose clock is wanted, or none for the shared one.
type ReadClock struct {
	Project string `json:"project,omitempty"`
}

// Advance moves a project's clock forward, or with no project every clock.
type Advance struct {
	By      string `json:"by"`
	Project string `json:"project,omitempty"`
	// EndLeases lets the leases that open streams hold end at their deadlines too.
	EndLeases bool `json:"endLeases,omitempty"`
}

// Advanced says what an advance did.
type Advanced struct {
	Now                 time.Time `json:"now"`
	ExpiredMessageCount int64     `json:"expiredMessageCount"`
	// DeletedSubscriptions has the full names of those that went unused for their lifetime.
	DeletedSubscriptions []string `json:"deletedSubscriptions"`
}

// Reset deletes a project's resources and messages, or with All everything.
type Reset struct {
	Project string `json:"project,omitempty"`
	All     bool   `json:"all,omitempty"`
}

// CopyProject gives an empty project the settings of another.
type CopyProject struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Copied has the name of each bucket's copy, since buckets' names are global.
type Copied struct {
	Buckets map[string]string `json:"buckets"`
}

// Projects lists the projects that hold anything.
type Projects struct {
	Projects []string `json:"projects"`
}

// Limits are the limits that the emulator was started with.
type Limits struct {
	// SubscriptionQuota is for each project. Zero means none.
	SubscriptionQuota int `json:"subscriptionQuota"`
}

// Key is a key that encrypts topics.
type Key struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

// Keys lists the key ring.
type Keys struct {
	Keys []Key `json:"keys"`
}

// StatePath answers a GET with an archive of the emulator's state.
const StatePath = "/emulator/state"

// "pubsub-emulator terraform" gives providers an endpoint that ends with SandboxPath. One
// that a remote module points at the emulator itself still has SandboxAgent in its User-Agent.
const (
	SandboxPath  = "/emulator/sandbox"
	SandboxAgent = "pubsub-emulator-sandbox"
)

// IdentityHeader, on the reply to a health check, has the id of the emulator's data. That of
// a temporary folder starts with EphemeralPrefix.
const IdentityHeader, EphemeralPrefix = "X-Pubsub-Emulator-Id", "ephemeral-"
