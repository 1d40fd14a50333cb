package spec

import (
	"cmp"
	"regexp"
	"strings"
)

// Kind is a kind of resource.
type Kind string

// The resources that live in a project.
const (
	KindTopic        Kind = "topic"
	KindSubscription Kind = "subscription"
	KindSnapshot     Kind = "snapshot"
	KindSchema       Kind = "schema"
	KindFault        Kind = "fault"
	KindJob          Kind = "job"
)

// What a reference shows once its target is gone.
const (
	DeletedTopic  = "_deleted-topic_"
	DeletedSchema = "_deleted-schema_"
)

// The lengths of new names, in characters.
const (
	MinIDLength         = 3
	MaxIDLength         = 255
	MinBucketNameLength = 3
	MaxBucketNameLength = 63
)

// Name identifies a resource of one kind. A project is one namespace across
// all protocols.
type Name struct {
	Project string `json:"project"`
	ID      string `json:"id"`
}

// IsZero reports whether n names nothing.
func (n Name) IsZero() bool { return n == Name{} }

// Path returns the full name, such as "projects/local/topics/orders".
func (n Name) Path(kind Kind) string {
	if kind == KindJob {
		return "projects/" + n.Project + "/locations/" + strings.Replace(n.ID, "/", "/jobs/", 1)
	}
	return "projects/" + n.Project + "/" + string(kind) + "s/" + n.ID
}

// Reference undoes ParseReference: the bare name within project, and the full name
// elsewhere.
func (n Name) Reference(kind Kind, project string) string {
	if n.Project == project || n.IsZero() {
		return n.ID
	}
	return n.Path(kind)
}

// Compare orders names by project, then by id.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Project, other.Project), cmp.Compare(n.ID, other.ID))
}

// ParsePath reads a full name. It checks the shape only, not the id's rules.
func ParsePath(field string, kind Kind, path string) (Name, error) {
	parts := strings.Split(path, "/")
	if len(parts) != 4 || parts[0] != "projects" || parts[1] == "" || parts[2] != string(kind)+"s" || parts[3] == "" {
		return Name{}, Invalid(field, "is %.300q; it must look like projects/PROJECT/%ss/NAME", path, kind)
	}
	return Name{Project: parts[1], ID: parts[3]}, nil
}

// ParseReference reads a full name, or a bare one that belongs to project. It
// accepts every name that some protocol can create.
func ParseReference(field string, kind Kind, project, reference string) (Name, error) {
	if !strings.Contains(reference, "/") {
		return Name{Project: project, ID: reference}, checkStoredID(field, reference)
	}
	name, err := ParsePath(field, kind, reference)
	if err != nil {
		return Name{}, err
	}
	return name, cmp.Or(CheckProject(field, name.Project), checkStoredID(field, name.ID))
}

var (
	idPattern       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9\-_.~+%]*$`)
	storedIDPattern = regexp.MustCompile(`^[A-Za-z0-9\-_~+%|][A-Za-z0-9\-_.~+%|]*$`)
	projectPattern  = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9\-_.:]*$`)
	bucketPattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9\-_.]+[a-z0-9]$`)
)

// CheckID applies the rule for a new name on the native API and on Google's.
func CheckID(field, id string) error {
	if !fits(idPattern, id, MinIDLength, MaxIDLength) {
		return Invalid(field, "is %.300q; it must be %d to %d characters, "+
			"start with a letter and hold only letters, digits and - _ . ~ + %%", id, MinIDLength, MaxIDLength)
	}
	if strings.HasPrefix(id, "goog") {
		return Invalid(field, "is %q; it must not start with \"goog\"", id)
	}
	return nil
}

// CheckProject applies the rule for a project's name.
func CheckProject(field, project string) error {
	if !fits(projectPattern, project, 1, 128) {
		return Invalid(field, "is %.300q; a project must be 1 to 128 letters, digits and - _ . : and must not start with - . or :", project)
	}
	return nil
}

// CheckBucketName applies the rule for a bucket's name.
func CheckBucketName(field, bucket string) error {
	if !fits(bucketPattern, bucket, MinBucketNameLength, MaxBucketNameLength) || strings.Contains(bucket, "..") {
		return Invalid(field, "is %.300q; a bucket's name must be %d to %d lower-case letters, digits and - _ . "+
			"with a letter or digit at each end and no \"..\"",
			bucket, MinBucketNameLength, MaxBucketNameLength)
	}
	return nil
}

// Validate applies the rules that every protocol shares.
func (n Name) Validate() error {
	return cmp.Or(CheckProject("project", n.Project), checkStoredID("name", n.ID))
}

// checkStoredID accepts the union of the protocols' names. The longest is SMQ's
// "topic.subscription".
func checkStoredID(field, id string) error {
	if !fits(storedIDPattern, id, 1, 513) {
		return Invalid(field, "is %.300q; it must be 1 to 513 letters, digits and - _ . ~ + %% | and must not start with a dot", id)
	}
	return nil
}

// HasReservedPrefix reports whether text starts with "goog" in any case.
func HasReservedPrefix(text string) bool {
	return len(text) >= 4 && strings.EqualFold(text[:4], "goog")
}
