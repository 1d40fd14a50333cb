package spec

// State is how a subscription is doing. The broker computes it, and each API and page words it.
type State string

// The states. Where several apply, the subscription has the first.
const (
	StateDetached         State = "detached"
	StateStopped          State = "stopped"           // a user has stopped its export
	StateKeyDisabled      State = "key_disabled"      // the backlog cannot be decrypted
	StateUnmapped         State = "unmapped"          // the endpoint is production's, and nothing local is mapped to it
	StateNotFound         State = "not_found"         // the bucket or the table is missing
	StatePermissionDenied State = "permission_denied" // the destination may not be written
	StateSchemaMismatch   State = "schema_mismatch"   // messages do not fit the destination
	StateFailing          State = "failing"           // the destination fails in some other way, or dead letters are refused
	StateTopicDeleted     State = "topic_deleted"     // it delivers its backlog, and gets nothing more
	StateActive           State = "active"
)
